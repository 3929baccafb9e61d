/* timeline.h: what happened in each interval of a trace. Times are in nanoseconds. */
#pragma once

#include "model/intervals.h"
#include "topics/functions/view.h"

enum tm_interval_figure {
    TM_INTERVAL_CPU,
    TM_INTERVAL_ALLOC,
    TM_INTERVAL_GC_PAUSE,
    TM_INTERVAL_CONTENTION,
    TM_INTERVAL_EXCEPTIONS,
    TM_INTERVAL_REQUESTS, /* that started in it */
    TM_INTERVAL_FIGURES,
};

struct tm_interval {
    int64_t start, duration;
    int64_t figures[TM_INTERVAL_FIGURES]; /* TM_UNKNOWN in every row if the trace lacks the events */
    const char *top;                      /* the own function with the most processor time, or NULL */
    int64_t top_cpu;                      /* its time, with the library code that it called; or TM_UNKNOWN */
};

struct tm_counter_column {
    const char *name; /* with the process's id, if several processes have counters */
    double *values;   /* by interval: the sum of increments, or the last level; not-a-number without a reading */
};

struct tm_timeline {
    int64_t every;
    TM_VEC(struct tm_interval) rows;
    TM_VEC(struct tm_counter_column) counters; /* by name */
};

/* The shortest round length, such as 200 ms or 5 s, that cuts the span into no more than `most` intervals, which must
 * be at least 2. */
int64_t tm_round_interval(int64_t from, int64_t to, size_t most);
struct tm_timeline tm_make_timeline(struct tm_pool *pool, const struct tm_interval_sources *sources,
                                    struct tm_intervals intervals, struct tm_view_options options);
