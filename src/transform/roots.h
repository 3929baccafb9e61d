/* roots.h: --by, which puts a sample's process or thread at the root of its stack and among its labels. */
#pragma once

#include "model/profile.h"

enum { TM_BY_DEFAULT = 0, TM_BY_NONE = 1, TM_BY_PROCESS = 2, TM_BY_THREAD = 4 };

/* The default is by process where the profile has several. The profile must have a summary. */
void tm_profile_add_roots(struct tm_profile *profile, unsigned by);
