/* collect.h: the operations of BenchmarkDotNet's measured iterations. */
#pragma once

#include "event/request_events.h"
#include "normalize/result.h"

/* The route of those iterations. The others warm up, or measure the harness. */
#define TM_MEASURED_ITERATIONS TM_BENCHMARK_PROVIDER "/WorkloadActual"

/* It needs TM_NEED_REQUESTS. */
extern const struct tm_collector tm_operation_collector;

/* Those of the process's iterations that count as requests. The pass must have had that collector. */
int64_t tm_operations_of(const struct tm_result *result, struct tm_process_id process);
