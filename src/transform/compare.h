/* compare.h: two profiles side by side. */
#pragma once

#include "model/profile.h"

enum { TM_OLD, TM_NEW };

struct tm_comparison {
    bool normalize; /* the old side is scaled to the new one's total */
    /* Frames are matched and shown by their source names. Without this, only generated names are matched that way,
     * and the heaviest of them stands for all that match it. */
    bool source_names;
};

/* One sample for each stack of names, with a value for each side. NULL if common.h finds them unlike. */
struct tm_profile *tm_compare(struct tm_pool *pool, const struct tm_profile *old, const struct tm_profile *new,
                              struct tm_comparison how, struct tm_error *error);
/* Of such a pair: one column, new less old, without the stacks that did not change. */
struct tm_profile *tm_difference(const struct tm_profile *pair);
