/* timeline.h: what happened in each interval of a trace. Times are in nanoseconds. */
#pragma once

#include "base/number.h"
#include "base/vec.h"
#include "table/report.h"

/* The details of a question to tm_timeline_topic. */
struct tm_interval_options {
    int64_t every; /* 0 to choose a round length */
};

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

/* The answer of tm_timeline_topic. */
struct tm_interval_table {
    int64_t every;
    TM_VEC(struct tm_interval) rows;
    TM_VEC(struct tm_counter_column) counters; /* by name */
};

/* Text leaves out the columns that the trace lacks, and has bars on a terminal. */
void tm_print_intervals(struct tm_report *report, const void *answer);
