/* changes.h: what differs between the baselines and the new side of a comparison. */
#pragma once

#include "topics/functions/functions.h"
#include "transform/compare.h"

/* Its weights are in the aligned profile's unit, for as much work as the new side did. */
struct tm_change {
    const char *name; /* NULL for the total */
    double old;       /* the baselines' mean */
    double new, change;
    double noise; /* the change that runs of the same code may show */
};
typedef TM_VEC(struct tm_change) tm_changes;

static inline bool tm_grew_beyond_noise(const struct tm_change *change)
{
    return change->change > change->noise;
}

struct tm_change tm_change_of_total(struct tm_pool *pool, const struct tm_aligned *aligned);
/* Returns the functions whose weight differs, with the largest change in either direction first. With several
 * baselines, changes beyond noise come before the others. */
tm_changes tm_find_changes(struct tm_pool *pool, const struct tm_aligned *aligned, struct tm_view_options options,
                           enum tm_weight_kind kind);

struct tm_lone_stacks {
    int64_t only_old, only_new;
};
struct tm_lone_stacks tm_count_lone_stacks(const struct tm_aligned *aligned);
