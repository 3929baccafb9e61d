/* profile.h: the one profile that a report shows of all its inputs. */
#pragma once

#include "fleet/sum/inputs.h"
#include "profiles/trace.h"

struct tm_profile_sum {
    struct tm_inputs inputs;
    const struct tm_label_choice *labels;
    const struct tm_read_options *read;
    const struct tm_profile_options *options; /* already planned */
    bool strict;                              /* a bad input ends the sum, as an unlike one always does */
    /* Reads a file that `inputs` names into `pool`, for the caller of `inputs`. NULL on failure. */
    struct tm_profile *(*load)(void *caller, struct tm_pool *pool, const char *path, const struct tm_read_options *read,
                               const struct tm_profile_options *options, struct tm_error *error);
};

/* The samples have TM_GROUP_LABEL if `labels->by` has keys. NULL on failure. */
struct tm_profile *tm_sum_profiles(const struct tm_profile_sum *sum, struct tm_error *error);
