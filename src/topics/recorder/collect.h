/* collect.h: the processor time of tracemill's own process, as it stored it in the trace that it recorded. */
#pragma once

#include "normalize/result.h"

extern const struct tm_collector tm_recorder_usage_collector;

/* Nanoseconds between the first and the last reading within --from and --to; 0 in the trace of any other recorder.
 * The pass must have had that collector. */
int64_t tm_recorder_cpu_of(const struct tm_result *result);
