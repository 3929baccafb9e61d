/* default.h: which profile a user gets without `-p`. */
#pragma once

#include "profiles/kinds.h"
#include "profiles/options.h"

/* What a pass must keep so that any default can be built. */
unsigned tm_needs_of_default(void);
/* The kind that another option implies, or else one that the trace was recorded for: the first that `was_asked_for`,
 * or the first with a telling total, or the one that comes nearest to its telling total. NULL if there is none. */
const struct tm_profile_kind *tm_default_kind(const struct tm_profile_context *context,
                                              const struct tm_profile_options *options);
