/* changes.h: what differs between the sides of a pair from tm_compare. */
#pragma once

#include "topics/functions/functions.h"

struct tm_pair_totals {
    int64_t old, new;
    int64_t stacks_only_old, stacks_only_new;
};

struct tm_pair_totals tm_pair_totals_of(const struct tm_profile *pair);

struct tm_change {
    uint32_t name; /* a text of the tree */
    int64_t old, new, change;
};

typedef TM_VEC(struct tm_change) tm_changes;

/* Returns the functions whose weight differs, with the largest change in either direction first. */
tm_changes tm_find_changes(struct tm_pool *pool, const struct tm_profile *pair, struct tm_view_options options,
                           enum tm_weight_kind kind);
struct tm_diff {
    const struct tm_profile *pair;
    tm_changes of_self, of_total;
    uint32_t rows;
    uint32_t old_snapshot, new_snapshot; /* the caller sets these where both sides are of one trace */
};
struct tm_diff tm_diff_of(struct tm_pool *pool, const struct tm_profile *pair, struct tm_view_options options);
/* The most that the total, or one function's self weight, grew, in percent of the old total. */
double tm_largest_growth(struct tm_pool *pool, const struct tm_profile *pair, struct tm_view_options options);
