/* clr.h: typed views of the runtime's events about code, types, allocations and waits.
 *
 * Like every view, these go by the payload's length, since a version 6 trace may give no event version, and bytes past
 * the known fields belong to later versions. Spans borrow from the payload; text is UTF-16.
 * False means that the payload is too short, and `*out` is then not to be used. */
#pragma once

#include "event/event.h"

enum { TM_METHOD_DYNAMIC = 0x1, TM_METHOD_JITTED = 0x8, TM_METHOD_STUB = 0x10 };

struct tm_method {
    uint64_t id, module, start;
    uint32_t size, token, flags;
    struct tm_span type, name, signature;
    uint64_t version; /* 0, unless the method was compiled again */
};
/* The part before the names, which costs next to nothing. */
bool tm_method_parse_range(const struct tm_event *event, struct tm_method *out);
bool tm_method_parse(const struct tm_event *event, struct tm_method *out);

struct tm_il_map {
    uint64_t method, version;
    bool cold;
    struct tm_span il_offsets, native_offsets;
};
bool tm_il_map_parse(const struct tm_event *event, struct tm_il_map *out);
/* The IL that the instruction at `offset` came from. False if none. */
bool tm_il_map_find(const struct tm_il_map *map, uint64_t offset, uint32_t *il);

struct tm_module {
    uint64_t id;
    struct tm_span path;
    struct tm_span native_path;        /* a Native AOT program has this, and no `path` */
    struct tm_span pdb_guid, pdb_path; /* empty before version 2 */
    uint32_t pdb_age;
    struct tm_span build_id; /* in hex; empty before version 3 */
};
bool tm_module_parse(const struct tm_event *event, struct tm_module *out);

struct tm_runtime_info {
    bool core, server_gc;
    uint16_t version[4];
    struct tm_span command_line, path;
};
bool tm_runtime_info_parse(const struct tm_event *event, struct tm_runtime_info *out);

struct tm_process_info {
    struct tm_span command_line, system, architecture;
};
bool tm_process_info_parse(const struct tm_event *event, struct tm_process_info *out);

/* Ticks come after about so many bytes, and randomised samples do on average. */
enum { TM_SAMPLING_DISTANCE = 102400 };

/* A tick, a sample of objects or a randomised sample, each with what it stands for. */
struct tm_allocation {
    int64_t bytes, objects;
    uint64_t type_id, address; /* 0 where the event has none */
    struct tm_span type_name;  /* empty where only a BulkType event has it */
    bool large, pinned;        /* the heap that it is on; only ticks and randomised samples tell the pinned one */
};
bool tm_allocation_parse(const struct tm_event *event, struct tm_allocation *out);

struct tm_type {
    uint64_t id, module;
    uint32_t token;
    struct tm_span name;
};
/* Gives the cursor at the first of `*count` types. Call tm_type_next for each, and stop when it is false. */
struct tm_cursor tm_types_open(const struct tm_event *event, size_t *count);
bool tm_type_next(struct tm_cursor *in, struct tm_type *out);

/* ETWClrProfiler's definition of a class. */
bool tm_profiler_type_parse(const struct tm_event *event, struct tm_type *out);

/* What version 0 lacks is empty. */
struct tm_exception {
    struct tm_span type, message;
    bool rethrown; /* by `throw;` */
};
struct tm_exception tm_exception_of(const struct tm_event *event);

/* The start of a wait for a lock. What is unknown is 0, as both are before .NET 8. */
struct tm_contention {
    uint64_t lock;
    uint32_t owner_tid;
};
struct tm_contention tm_contention_of(const struct tm_event *event);
/* The wait that the runtime measured, in nanoseconds, or TM_UNKNOWN. */
int64_t tm_contention_duration(const struct tm_event *event);
/* Whether the sampled thread was in managed code. */
static inline bool tm_thread_sample_is_managed(const struct tm_event *event)
{
    return tm_u32_at(event->payload, 0) == 2;
}

struct tm_pool_adjustment {
    uint32_t threads;
    bool starved, blocked; /* why: no work item has started for a while; tasks are waiting on pool threads */
};
bool tm_pool_adjustment_parse(const struct tm_event *event, struct tm_pool_adjustment *out);
