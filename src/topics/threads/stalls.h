/* stalls.h: times when work waited in the pool's queue though processors were free, from the runtime's counters. */
#pragma once

#include "model/chosen.h"

struct tm_result;

/* Of the chosen processes. Times are nanoseconds. */
struct tm_stalls {
    bool is_known;       /* the trace has the counters */
    int64_t time;        /* for how long work waited */
    int64_t thread_time; /* that time, multiplied by the pool's threads */
    int64_t longest_queue, most_threads;
};

/* The pass must have had tm_counter_collector. */
struct tm_stalls tm_find_stalls(const struct tm_result *result, const struct tm_chosen *choice);
