/* stored_profile.h: reads back a profile that a batch wrote. */
#pragma once

#include "base/notes.h"
#include "model/profile.h"

/* The file is pprof, folded or speedscope. Its text column is the weight, and not a count of samples. NULL on failure,
 * also if only a part could be read. */
struct tm_profile *tm_read_stored_profile(struct tm_pool *pool, const char *path, struct tm_error *error);
