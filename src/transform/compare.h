/* compare.h: profiles side by side: one or more baselines, and then the new one. */
#pragma once

#include "model/profile.h"

enum { TM_OLD, TM_NEW };

struct tm_side {
    const char *name; /* of its input, for an output to show; may be NULL */
    const struct tm_profile *profile;
    /* The same stacks in the same tree, with the counts of the samples that were really taken; NULL if `profile` has
     * those. */
    const struct tm_profile *as_sampled;
    int64_t work; /* the operations or requests that it is to be divided by, or 0 */
};
typedef TM_VEC(struct tm_side) tm_sides;

struct tm_comparison {
    bool normalize; /* the baselines are scaled to the new side's total */
    /* Frames are matched and shown by their source names. Without this, only generated names are matched that way,
     * and the heaviest of them stands for all that match it. */
    bool source_names;
    bool prefers_time; /* to a count of samples, where every side has both */
};

struct tm_aligned {
    /* One sample for each stack of names. It has a column of weights for each side, the new one last, and then, unless
     * `variance_units` is NULL, one of sampling variances for each. */
    const struct tm_profile *profile;
    size_t sides;
    const double *scales;         /* by side: what brings its weights to the new side's work or total */
    const double *variance_units; /* by side: the square of weight that 1 stands for in its column of variances */
};

/* Takes at least two sides. False if common.h finds them unlike. */
bool tm_align(struct tm_pool *pool, const tm_sides *sides, struct tm_comparison how, struct tm_aligned *aligned,
              struct tm_error *error);
/* A pair has two columns: the mean of the scaled baselines, and the new side. */
struct tm_profile *tm_pair_of(const struct tm_aligned *aligned);
/* The pair of two profiles. NULL if they are unlike. */
struct tm_profile *tm_compare(struct tm_pool *pool, const struct tm_profile *old, const struct tm_profile *new,
                              struct tm_comparison how, struct tm_error *error);
/* Of a pair: one column, new less old, without the stacks that did not change. */
struct tm_profile *tm_difference(const struct tm_profile *pair);
