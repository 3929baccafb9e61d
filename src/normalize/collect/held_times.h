/* held_times.h: running sums of the time for which each holder had one lock. They tell a holder's time in any range of
 * stretches without a step for each stretch. */
#pragma once

#include "base/table.h"

struct tm_held_times {
    struct tm_pool *pool;    /* owns it, and nothing else */
    struct tm_table holders; /* in the order of their first stretches */
    size_t count;            /* of stretches, which are numbered from 0 */
};

struct tm_held_time {
    uint32_t holding; /* see lock_holders.h */
    int64_t time;
};

/* It lives in a child of `parent`, until that child is destroyed. */
struct tm_held_times *tm_held_times_create(struct tm_pool *parent);
void tm_held_times_append(struct tm_held_times *times, struct tm_held_time stretch);
/* What the holder in that row of `holders` has of the stretches from `first` up to, but not including, `end`. */
struct tm_held_time tm_held_times_sum(const struct tm_held_times *times, uint32_t row, size_t first, size_t end);
