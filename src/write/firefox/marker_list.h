/* marker_list.h: single things that happened, for a viewer to show beside the samples.
 * Collections have their own table. */
#pragma once

#include "profiles/trace.h"

enum tm_marker_kind { TM_MARKER_COMPILATION, TM_MARKER_EXCEPTION, TM_MARKER_LOCK_WAIT, TM_MARKER_REQUEST };

struct tm_marker {
    enum tm_marker_kind kind;
    int64_t start, end; /* in nanoseconds; they are equal if it has no duration, or that is unknown */
    struct tm_process_id process;
    struct tm_thread_id thread; /* 0 for a request, which moves between threads */
    struct tm_node_id stack;    /* of a throw or a wait, in the markers' tree; otherwise the empty one */
    const char *subject;        /* the method, the exception's type or the route; NULL for a wait */
};

struct tm_markers {
    const struct tm_stack_tree *tree;
    TM_VEC(struct tm_marker) all; /* in no order */
};

/* Adds to `read` what the pass must keep. Input that has only totals is still accepted. */
void tm_plan_markers(struct tm_read_options *read);
/* The trace must be a recorded one. The filters of processes, threads, times and requests apply, and those
 * of stacks do not. The result lives in the trace's pool, and is NULL on failure. */
const struct tm_markers *tm_gather_markers(struct tm_trace *trace, const struct tm_profile_options *options,
                                           struct tm_error *error);
