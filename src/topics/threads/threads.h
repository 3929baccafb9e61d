/* threads.h: which threads are busy, and with what. Times are nanoseconds. */
#pragma once

#include "topics/functions/ranking.h"

/* Any may be NULL, but not all. Each keeps its threads apart, though `wall` need not do so for those of
 * tm_threads_described_by_cpu. `waits` is used only if there is no `wall`. */
struct tm_thread_profiles {
    const struct tm_profile *cpu, *wall, *waits;
};

struct tm_thread_use {
    struct tm_thread_id thread; /* its index in the summary */
    int64_t cpu;
    int64_t observed; /* orders threads with equal `cpu`; it may be 0 for others */
    /* A sorted ranking by outermost own frame (`name`) and innermost own frame (`second`). */
    struct tm_table roles;
    int64_t role_total;
};

struct tm_thread_uses {
    const struct tm_stack_tree *tree;     /* which has the names of the roles */
    TM_VEC(struct tm_thread_use) threads; /* busiest first */
    int64_t cpu;                          /* of all threads; TM_UNKNOWN in a trace of waits alone */
    int64_t unsampled;                    /* the part of that on no sampled thread */
};

/* Says for each thread whether `cpu` alone gives its roles and its rank: it ran, and no other ran just as long. Those
 * threads have most of the stacks. */
const bool *tm_threads_described_by_cpu(struct tm_pool *pool, const struct tm_summary *summary,
                                        const struct tm_profile *cpu);
struct tm_thread_uses tm_weigh_threads(struct tm_pool *pool, const struct tm_summary *summary,
                                       struct tm_thread_profiles profiles, struct tm_view_options options);
