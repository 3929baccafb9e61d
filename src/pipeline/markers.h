/* markers.h: gathers the compilations, exceptions, lock waits and requests of a recorded trace. */
#pragma once

#include "model/markers.h"
#include "profiles/trace.h"

enum {
    TM_NEEDS_OF_MARKERS = TM_NEED_TOTALS | TM_NEED_TIMELINE | TM_NEED_REQUESTS | TM_NEED_INTERVALS,
};

/* The pass must have had TM_NEEDS_OF_MARKERS. The filters of processes, threads, times and requests apply, and those
 * of stacks do not. The result lives in the trace's pool, and is NULL on failure. */
const struct tm_markers *tm_gather_markers(struct tm_trace *trace, const struct tm_profile_options *options,
                                           struct tm_error *error);
