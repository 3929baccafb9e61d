/* suspensions.h: how long the runtime took to stop its threads, the heaps that it chose, and its GC handles.
 * Times are in nanoseconds. */
#pragma once

#include "base/table.h"
#include "model/stack_tree.h"
#include "model/summary.h"
#include "table/report.h"

#define TM_UNKNOWN_HANDLE_KIND UINT32_MAX

/* A stack: a site during the pass, and a stack of the tree once it has names. 0 is none. */
struct tm_stack_ref {
    struct tm_site_id site;
    struct tm_node_id stack;
};

/* Events of one type that one thread logged from one stack. */
struct tm_activity {
    const char *provider, *event;
    int64_t first, last, count;
    struct tm_thread_id thread;
    struct tm_stack_ref where;
};

struct tm_suspension {
    int64_t start, duration; /* until it took effect */
    struct tm_thread_id thread;
    uint32_t reason;
    struct tm_stack_ref where;
    TM_VEC(struct tm_activity) meanwhile;
    int64_t unlisted; /* events for which `meanwhile` had no room */
};

typedef TM_VEC(struct tm_suspension) tm_slow_suspensions;

struct tm_heap_choice {
    /* The first two fields are the key. */
    struct tm_process_id process;
    uint32_t heaps;
    int64_t collections, first;
    int64_t budgets; /* how many of them set one */
    int64_t least_budget, most_budget, budget_sum;
};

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

/* The details of a question to tm_suspensions_topic. */
struct tm_suspensions_question {
    int64_t threshold; /* those that took longer to take effect are slow */
};
enum { TM_DEFAULT_SLOW_SUSPENSION = 1000000 };

/* Its answer, about the chosen processes and threads. */
struct tm_suspensions {
    const struct tm_summary *summary;
    const struct tm_stack_tree *tree;
    int64_t threshold;
    struct tm_table totals;  /* of tm_process_suspensions */
    struct tm_table handles; /* of tm_process_handles */
    TM_VEC(struct tm_heap_choice) heaps;
    tm_slow_suspensions slow; /* slowest first */
    size_t rows;              /* how many of them were asked for */
    const char *lack;         /* what the trace has no events about, or NULL */
    const char *how_to_record;
};

void tm_print_suspensions(struct tm_report *report, const void *answer);
