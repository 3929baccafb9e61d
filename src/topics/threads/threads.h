/* threads.h: which threads are busy, and with what. Times are nanoseconds. */
#pragma once

#include "table/report.h"
#include "topics/threads/starvation.h"

struct tm_thread_use {
    struct tm_thread_id thread; /* its index in the summary */
    int64_t cpu;
    int64_t observed; /* orders threads with equal `cpu`; it may be 0 for others */
    /* A sorted ranking by outermost own frame (`name`) and innermost own frame (`second`). */
    struct tm_table roles;
    int64_t role_total;
};

/* The answer of tm_threads_topic. */
struct tm_thread_uses {
    const struct tm_summary *summary;
    const struct tm_stack_tree *tree;     /* which has the names of the roles */
    TM_VEC(struct tm_thread_use) threads; /* busiest first */
    int64_t cpu;                          /* of all threads; TM_UNKNOWN in a trace of waits alone */
    int64_t unsampled;                    /* the part of that on no sampled thread */
    size_t rows;                          /* how many threads were asked for */
    struct tm_starvation starvation;
};

void tm_print_threads(struct tm_report *report, const void *answer);
