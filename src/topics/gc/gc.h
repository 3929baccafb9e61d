/* gc.h: the garbage collections of one trace. Times are nanoseconds, and any figure may be TM_UNKNOWN. */
#pragma once

#include "base/table.h"
#include "model/pass_options.h"
#include "table/report.h"
#include "topics/gc/findings.h"

/* "name (pid)". */
const char *tm_gc_process_title(struct tm_pool *pool, const struct tm_process *process);
/* The largest size before or after a collection, or TM_UNKNOWN. */
int64_t tm_gc_peak_heap(const tm_collections *rows);

/* What a decision went by. */
enum tm_heap_basis {
    TM_HEAP_BASIS_UNKNOWN,
    TM_HEAP_BASIS_TIME,             /* pauses and waits to allocate, against a target */
    TM_HEAP_BASIS_TIME_AND_MEMORY,  /* the same, against the memory that a heap takes, as in .NET 8 */
    TM_HEAP_BASIS_FULL_COLLECTIONS, /* the time in collections of generation 2 */
};

struct tm_heap_decision {
    struct tm_process_id process;
    enum tm_heap_basis basis;
    uint64_t number;     /* of the collection after which it was made */
    uint32_t heaps;      /* 0 if the runtime did not say */
    double cost_percent; /* of the time; not-a-number if the event has no such share */
};

typedef TM_VEC(struct tm_heap_decision) tm_heap_decisions;

struct tm_heap_count_change {
    int64_t start;   /* of the first collection with the new count */
    uint32_t number; /* of that collection */
    int64_t from, to;
    const struct tm_heap_decision *decision; /* NULL if the trace does not have it */
};

typedef TM_VEC(struct tm_heap_count_change) tm_heap_count_changes;

/* The collections that share a generation, a type or a reason. */
struct tm_gc_group {
    int64_t key, count, pause, longest_pause;
};

struct tm_gc_statistics {
    const struct tm_process *process;
    size_t count, count_unfiltered;
    struct tm_distribution suspensions, pauses;
    struct tm_distribution between; /* from the pause of each chosen collection to that of the next chosen one */
    double paused_percent;          /* of the time covered, or not-a-number */
    int64_t allocation_rate;        /* in bytes a second, whatever the filters chose */
    int64_t peak_heap;
    struct tm_table by_generation, by_type, by_reason; /* of tm_gc_group, sorted by key */
    tm_heap_count_changes heap_count_changes;
};

/* `all` and `decisions` are of one process. `chosen` is what the filters left of `all`, and must not be empty. */
struct tm_gc_statistics tm_gc_statistics_of(struct tm_pool *pool, const struct tm_summary *summary,
                                            const tm_collections *all, const tm_collections *chosen,
                                            const tm_heap_decisions *decisions);

/* The details of a question to tm_gc_topic. Its filter is that of the options with which the trace was read. */
struct tm_gc_question {
    bool lists;          /* asks for the rows, in place of statistics and findings */
    struct tm_moment at; /* if given, asks for the rows of that time in their place */
    bool plots;          /* the answer must have rows, for tm_plot_gc */
};

struct tm_gc_answer {
    struct tm_gc_question question;
    const struct tm_summary *summary;
    const tm_collections *chosen;
    TM_VEC(struct tm_gc_statistics) processes;
    tm_gc_findings findings; /* about all collections, whatever the filters chose */
    /* For a question with `at`. */
    int64_t time;
    tm_collections running;
    tm_collections nearest; /* if none is running: the one before and the one after */
};

/* The collections that the filters leave of a recorded trace. NULL for an imported profile. */
const tm_collections *tm_chosen_collections(const struct tm_trace *trace);

void tm_print_gc(struct tm_report *report, const void *answer);
/* An SVG document with two charts for each process. */
void tm_plot_gc(struct tm_pool *pool, struct tm_text *out, const struct tm_summary *summary,
                const tm_collections *rows);
