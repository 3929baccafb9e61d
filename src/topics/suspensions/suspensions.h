/* suspensions.h: the suspensions and GC handles of the chosen processes and threads. */
#pragma once

#include "model/chosen.h"
#include "model/suspensions.h"

struct tm_process_suspensions {
    struct tm_process_reason {
        struct tm_process_id process;
        uint32_t reason;
    } key;
    int64_t count, slow, time, longest;
};

struct tm_process_handles {
    struct tm_process_handle_kind {
        struct tm_process_id process;
        uint32_t kind;
    } key;
    int64_t set, destroyed, live;
};

/* These return tables of tm_process_suspensions and of tm_process_handles. */
struct tm_table tm_suspensions_by_process(struct tm_pool *pool, const struct tm_suspensions *data,
                                          const struct tm_chosen *choice);
struct tm_table tm_handles_by_process(struct tm_pool *pool, const struct tm_suspensions *data,
                                      const struct tm_chosen *choice);

typedef TM_VEC(struct tm_suspension) tm_slow_suspensions;

/* Returns the slow ones, slowest first. */
tm_slow_suspensions tm_slowest_suspensions(struct tm_pool *pool, const struct tm_suspensions *data,
                                           const struct tm_chosen *choice);
