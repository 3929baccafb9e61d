/* locks.h: the builders of `contention` and `lock-holders`, which weigh the same waits from their two sides. */
#pragma once

#include "profiles/context.h"

/* With details, and after a pass with TM_NEED_LOCK_HOLDERS, each sample has TM_HOLDER_LABEL. */
struct tm_profile *tm_build_contention(const struct tm_profile_context *context, const struct tm_selection *selection,
                                       struct tm_error *error);

bool tm_has_lock_holders(const struct tm_profile_context *context, const struct tm_selection *selection);
/* The profile has no timelines, since the waits for one holder overlap. */
struct tm_profile *tm_build_lock_holders(const struct tm_profile_context *context, const struct tm_selection *selection,
                                         struct tm_error *error);
