/* sample_type.h: what -p means for a profile that was read from a file. */
#pragma once

#include "profiles/kinds.h"

/* The sample type that a stored profile of this kind is weighed by. */
const char *tm_sample_type_of(const struct tm_profile_kind *kind);
/* Shows the sample type called `name`, or the one that our profile of that name has, and names the profile after it.
 * Without `name`, the file's own choice stands. The result is `profile`, or NULL if it has no such type. */
struct tm_profile *tm_choose_sample_type(struct tm_profile *profile, const char *name, struct tm_error *error);
