#include "normalize/session/collectors.h"

extern const struct tm_collector tm_process_collector;
extern const struct tm_collector tm_perf_task_collector;
extern const struct tm_collector tm_entry_assembly_collector;
extern const struct tm_collector tm_code_collector;
extern const struct tm_collector tm_jitdump_collector;
extern const struct tm_collector tm_request_collector;
extern const struct tm_collector tm_thread_sample_collector;
extern const struct tm_collector tm_thread_clock_collector;
extern const struct tm_collector tm_cpu_reading_collector;
extern const struct tm_collector tm_sample_collector;
extern const struct tm_collector tm_switch_collector;
extern const struct tm_collector tm_perf_switch_collector;
extern const struct tm_collector tm_allocation_collector;
extern const struct tm_collector tm_wait_collector;
extern const struct tm_collector tm_lock_holder_collector;
extern const struct tm_collector tm_occurrence_collector;
extern const struct tm_collector tm_gc_collector;
extern const struct tm_collector tm_live_collector;
extern const struct tm_collector tm_heap_dump_collector;
extern const struct tm_collector tm_native_heap_collector;
extern const struct tm_collector tm_native_snapshot_collector;
extern const struct tm_collector tm_latency_collector;

const struct tm_collector *const tm_collectors[] = {
    &tm_process_collector,        &tm_perf_task_collector,
    &tm_entry_assembly_collector, &tm_code_collector,
    &tm_jitdump_collector,        &tm_request_collector, /* before all that ask for the request of an event */
    &tm_thread_sample_collector,  &tm_cpu_reading_collector,
    &tm_sample_collector,         &tm_switch_collector,
    &tm_perf_switch_collector,    &tm_allocation_collector,
    &tm_wait_collector,           &tm_lock_holder_collector,
    &tm_occurrence_collector,     &tm_gc_collector,
    &tm_live_collector,           &tm_heap_dump_collector,
    &tm_native_heap_collector,    &tm_native_snapshot_collector,
    &tm_latency_collector,        &tm_thread_clock_collector,
};
const size_t tm_collector_count = TM_COUNT(tm_collectors);

_Static_assert(TM_COUNT(tm_collectors) <= TM_MOST_COLLECTORS, "an event type has a bit for each collector");
