/* event.h: the one form in which every decoder delivers events. */
#pragma once

#include "base/background.h"
#include "base/cursor.h"
#include "base/ids.h"
#include "event/schema.h"

/* Most of the runtime's events have a ClrInstanceID, which parsers skip. */
enum { TM_CLR_INSTANCE_SIZE = 2 };

#define TM_NO_ID UINT32_MAX /* a process or thread that the record does not name */

/* The events whose payloads tracemill understands. */
enum tm_event_kind {
    TM_EVENT_OTHER,
    TM_EVENT_THREAD_SAMPLE,
    TM_EVENT_PROCESS_INFO,
    TM_EVENT_RUNTIME_INFO,
    TM_EVENT_METHOD_LOAD,
    TM_EVENT_METHOD_UNLOAD,
    TM_EVENT_METHOD_AT_START,
    TM_EVENT_METHOD_AT_END,
    TM_EVENT_IL_MAP,
    TM_EVENT_JIT_START,
    TM_EVENT_ASSEMBLY_LOAD_START,
    TM_EVENT_ASSEMBLY_LOAD_STOP,
    TM_EVENT_HANDLE_SET,
    TM_EVENT_HANDLE_DESTROYED,
    TM_EVENT_POOL_ADJUSTMENT,
    TM_EVENT_MANAGED_THREAD, /* created, or listed by the rundown */
    TM_EVENT_MODULE_LOAD,
    TM_EVENT_MODULE_END, /* unloaded, or listed at the end */
    TM_EVENT_GC_START,
    TM_EVENT_GC_END,
    TM_EVENT_GC_TRIGGERED,
    TM_EVENT_GC_HEAP_STATS,
    TM_EVENT_GC_HEAP_HISTORY,
    TM_EVENT_GC_GLOBAL_HISTORY,
    TM_EVENT_GC_DYNAMIC,
    TM_EVENT_SUSPEND_BEGIN,
    TM_EVENT_SUSPEND_END,
    TM_EVENT_RESTART_END,
    TM_EVENT_ALLOCATION_TICK,
    TM_EVENT_ALLOCATION_OBJECTS,
    TM_EVENT_ALLOCATION_RANDOM,
    TM_EVENT_TYPES,
    TM_EVENT_GC_MOVED,
    TM_EVENT_GC_SURVIVED,
    TM_EVENT_GC_GENERATION_RANGE,
    TM_EVENT_HEAP_ROOTS,
    TM_EVENT_HEAP_DEPENDENT_ROOTS,
    TM_EVENT_HEAP_STATIC_ROOTS,
    TM_EVENT_HEAP_NODES,
    TM_EVENT_HEAP_EDGES,
    TM_EVENT_PROFILER_TYPE,
    TM_EVENT_PROFILER_ALLOCATION, /* these five stay together */
    TM_EVENT_PROFILER_GC_START,
    TM_EVENT_PROFILER_GC_END,
    TM_EVENT_PROFILER_MOVED,
    TM_EVENT_PROFILER_SURVIVED,
    TM_EVENT_NATIVE_ALLOCATION,
    TM_EVENT_NATIVE_REALLOCATION,
    TM_EVENT_NATIVE_FREE,
    TM_EVENT_NATIVE_HEAP_DESTROYED,
    TM_EVENT_SNAPSHOT_DATA,
    TM_EVENT_SNAPSHOT_TOTAL,
    TM_EVENT_EXCEPTION,
    TM_EVENT_CONTENTION_START,
    TM_EVENT_CONTENTION_STOP,
    TM_EVENT_WAIT_START,
    TM_EVENT_WAIT_STOP,
    TM_EVENT_UNIVERSAL_CPU,
    TM_EVENT_UNIVERSAL_SWITCH,
    TM_EVENT_UNIVERSAL_PROCESS_PRESENT,
    TM_EVENT_UNIVERSAL_PROCESS_START,
    TM_EVENT_UNIVERSAL_PROCESS_END,
    TM_EVENT_UNIVERSAL_MAPPING,
    TM_EVENT_UNIVERSAL_MAPPING_METADATA,
    TM_EVENT_UNIVERSAL_SYMBOL,
    TM_EVENT_PROCESS_START,
    TM_EVENT_PROCESS_LISTED, /* present at the start or the end, or ending */
    TM_EVENT_THREAD_START,
    TM_EVENT_THREAD_LISTED,
    TM_EVENT_THREAD_NAME,
    TM_EVENT_IMAGE_LOAD,
    TM_EVENT_IMAGE_END, /* unloaded, or listed at the end */
    TM_EVENT_IMAGE_PDB,
    TM_EVENT_CPU_SAMPLE,
    TM_EVENT_SAMPLE_INTERVAL,
    TM_EVENT_CONTEXT_SWITCH,
    TM_EVENT_PERF_CPU,     /* a sample that stands for processor time */
    TM_EVENT_PERF_UNTIMED, /* one that would, if the recording told how long it is */
    TM_EVENT_PERF_SAMPLE,  /* of any other counter or tracepoint */
    TM_EVENT_PERF_SCHED_SWITCH,
    TM_EVENT_PERF_SWITCH,
    TM_EVENT_PERF_MAPPING,
    TM_EVENT_PERF_SYMBOL,
    TM_EVENT_PERF_FORK,
    TM_EVENT_PERF_NAME,
    TM_EVENT_PERF_EXIT,
    TM_EVENT_LOST_SAMPLES,
    TM_EVENT_THREAD_CLOCK,
    TM_EVENT_PROCESS_USAGE,
    TM_EVENT_KINDS
};

/* One for each distinct definition in a trace. It lives as long as the stream. */
struct tm_event_type {
    const char *provider, *name;
    const char *alias; /* its name in the runtime's manifest, or NULL */
    uint32_t id;
    uint8_t version;
    enum tm_event_kind kind;
    bool rundown;
    struct tm_fields fields; /* none, unless the trace describes them */
    /* Bit sets that belong to the consumer. With no bit in either, events are counted and not delivered. */
    uint32_t in_order, at_once;
    struct tm_cache_gap before_count;
    uint64_t count;
    struct tm_cache_gap after_count;
};

enum { TM_ACTIVITY_ID_SIZE = 16 };

/* GUIDs in Windows' layout. One that the event lacks is all zeros. */
struct tm_activity_ids {
    uint8_t own[TM_ACTIVITY_ID_SIZE], related[TM_ACTIVITY_ID_SIZE];
};

static inline bool tm_activity_id_is_set(const uint8_t *id)
{
    return memcmp(id, (const uint8_t[TM_ACTIVITY_ID_SIZE]){0}, TM_ACTIVITY_ID_SIZE) != 0;
}

/* Fills `ids` from two GUIDs, either of which may be NULL. Returns `ids`, or NULL if neither is set. */
static inline const struct tm_activity_ids *tm_activity_ids_fill(struct tm_activity_ids *ids, const uint8_t *own,
                                                                 const uint8_t *related)
{
    *ids = (struct tm_activity_ids){0};
    if (own)
        memcpy(ids->own, own, sizeof ids->own);
    if (related)
        memcpy(ids->related, related, sizeof ids->related);
    return tm_activity_id_is_set(ids->own) || tm_activity_id_is_set(ids->related) ? ids : NULL;
}

struct tm_event {
    int64_t time; /* nanoseconds since the start of the trace */
    struct tm_event_type *type;
    struct tm_span payload; /* borrowed for the call */
    uint64_t payload_offset;
    const struct tm_activity_ids *activity; /* borrowed too; NULL if it has none, or the consumer wants none */
    uint32_t pid, tid;
    struct tm_stack_handle stack; /* in the stream's stacks; 0 is none */
    uint16_t processor;
    uint8_t version, pointer_size;
};

static inline struct tm_cursor tm_payload(const struct tm_event *event)
{
    return tm_cursor_over(event->payload, event->payload_offset);
}

static inline bool tm_is_wanted(const struct tm_event_type *type)
{
    return type->in_order | type->at_once;
}
