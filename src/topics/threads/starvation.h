/* starvation.h: the pool is starved when it says so, or when it adds threads, or stalls, because work items block. */
#pragma once

#include "topics/functions/ranking.h"
#include "topics/threads/stalls.h"

struct tm_trace;

/* Any may be NULL. For `threads`, each keeps its threads apart, though `wall` need not do so for those that `cpu` alone
 * describes. `waits` is used only if there is no `wall`. */
struct tm_thread_profiles {
    const struct tm_profile *cpu, *wall, *waits;
};

struct tm_blocker {
    const char *name; /* the innermost own frame */
    int64_t blocked;
};

/* Times are nanoseconds, summed over the chosen processes. */
struct tm_starvation {
    bool is_starved;
    bool has_pool; /* the trace shows a pool's threads, or its work */
    struct tm_pool_counts counts;
    struct tm_stalls stalls;
    int64_t blocked;                    /* how long work items were blocked, or TM_UNKNOWN */
    double blocked_percent;             /* of their time; not-a-number without a wall profile */
    TM_VEC(struct tm_blocker) blockers; /* longest first */
    /* Where no profile shows waits: the own frame that CPU samples most often caught entering one; or NULL. */
    const char *likely_blocker;
};

/* The pass must have had tm_counter_collector. A stored profile gives only what its stacks show. */
struct tm_starvation tm_find_starvation(const struct tm_trace *trace, struct tm_thread_profiles profiles,
                                        struct tm_view_options options);
