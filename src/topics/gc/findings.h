/* findings.h: what is worth acting on in a trace's collections, each with its evidence and the next step. */
#pragma once

#include "model/gc_table.h"
#include "topics/functions/ranking.h"
#include "topics/gc/growth.h"

struct tm_trace;

enum tm_severity { TM_SEVERITY_NOTE, TM_SEVERITY_WARNING, TM_SEVERITY_SEVERE };

const char *tm_severity_name(enum tm_severity severity);

/* The collections that had one cause. */
struct tm_gc_cause {
    int64_t count, pause;
    const char *how;     /* completes "collections were" */
    const char *remedy;  /* the advice, without its command */
    const char *profile; /* of `top`, that shows more; NULL if the recording has none */
    const char *option;  /* that goes with the profile */
    bool is_induced;
    struct tm_ranked_stacks stacks;
    const char *stacks_title; /* says what the stacks did; NULL if the recording has none */
};

/* The collector's part of the sampled CPU time: what falls inside a pause, or under its native functions, which need
 * symbols. It is measured in time, because thread samples stop during a pause and the next one carries the gap. They
 * give a low estimate, since they miss threads in native code, and a background collection's own work and final pause.
 * Times are nanoseconds. */
struct tm_gc_cpu_share {
    double percent;
    int64_t collecting, total;
};

/* Its texts are plain, and whoever shows them must escape them. */
struct tm_gc_finding {
    const char *kind; /* a fixed word, for scripts */
    enum tm_severity severity;
    const struct tm_process *process; /* NULL if it is about the whole trace */
    const char *message, *advice;
    /* A finding has at most one of these. */
    const struct tm_gc_cause *cause;
    const struct tm_gc_cpu_share *cpu_share;
    const struct tm_growth *heap_growth, *native_growth;
};

typedef TM_VEC(struct tm_gc_finding) tm_gc_findings;

/* Returns the findings of each process, and then what the trace lacks. The trace must have been read with its
 * collections, its totals, TM_NEED_PAUSED_CPU, its counters and tm_resident_collector. */
tm_gc_findings tm_find_in_gc(struct tm_trace *trace, const struct tm_collections_by_process *collections,
                             bool source_names);
