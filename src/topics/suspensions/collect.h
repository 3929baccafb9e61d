/* collect.h: suspensions, heap counts and GC handles, as the pass finds them. */
#pragma once

#include "normalize/result.h"
#include "topics/suspensions/suspensions.h"

struct tm_suspension_total {
    /* The first two fields are the key. */
    struct tm_thread_id thread;
    uint32_t reason;
    int64_t count, slow, time, longest;
};

struct tm_handle_total {
    /* The first two fields are the key. */
    struct tm_thread_id thread;
    uint32_t kind;
    int64_t set, destroyed, live;
};

struct tm_suspension_log {
    int64_t threshold;
    tm_slow_suspensions slow;
    struct tm_table totals, heaps, handles; /* of tm_suspension_total, tm_heap_choice and tm_handle_total */
};

/* Its settings are a tm_suspensions_question. */
extern const struct tm_collector tm_suspension_collector;

/* The pass must have had that collector. */
const struct tm_suspension_log *tm_suspension_log_of(const struct tm_result *result);
