/* sample_order.h: an order of samples that depends on their content alone, so that equal profiles give equal bytes. */
#pragma once

#include "model/profile.h"

/* The indexes of all samples, by stack and then by labels, in `pool`. */
tm_ids tm_sorted_samples(struct tm_pool *pool, const struct tm_profile *profile);

/* The runs of each thread as a chain: `first[thread]`, then `next[run]`, until TM_ABSENT. */
struct tm_thread_runs {
    tm_ids threads; /* those that have runs, by process and id */
    uint32_t *first, *next;
};
struct tm_thread_runs tm_runs_by_thread(struct tm_pool *pool, const struct tm_profile *profile);
