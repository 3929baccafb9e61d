/* system.h: typed views of what an operating system says about processes, images and symbols.
 * The rules of clr.h hold here too, but text is UTF-8 unless a field says otherwise. */
#pragma once

#include "event/perf_payloads.h"
#include "event/stream.h"

struct tm_process_event {
    uint32_t pid;
    struct tm_span name;
    struct tm_span command_line; /* UTF-16 */
};
bool tm_process_event_parse(const struct tm_event *event, struct tm_process_event *out);

struct tm_mapping {
    uint64_t id, start, end, file_offset, metadata;
    uint64_t inode, inode_generation; /* 0 if unknown */
    struct tm_span path;
    struct tm_span build_id; /* in hexadecimal; may be empty */
};
bool tm_mapping_parse(const struct tm_event *event, struct tm_mapping *out);

struct tm_mapping_metadata {
    uint64_t id;
    struct tm_span symbols; /* JSON */
};
bool tm_mapping_metadata_parse(const struct tm_event *event, struct tm_mapping_metadata *out);

struct tm_process_symbol {
    uint64_t mapping;    /* its id, or 0 */
    uint64_t start, end; /* the end is counted in, as by TraceEvent */
    struct tm_span name;
};
bool tm_process_symbol_parse(const struct tm_event *event, struct tm_process_symbol *out);

/* The value of a `cpu` or `cswitch` event. */
bool tm_universal_value_parse(const struct tm_event *event, int64_t *out);

/* The value of a `cpu` event is a number of sampling intervals, or, when it is too large for that, of clock ticks. */
static inline int64_t tm_universal_sample_time(const struct tm_trace_header *header, int64_t value)
{
    return value < 1000 ? TM_MAX(value, 1) * header->sample_interval : tm_round((double)value * header->tick);
}

/* The time that a kernel's CPU sample of any kind stands for, in whole microseconds. False if it is damaged. */
static inline bool tm_cpu_sample_weight(const struct tm_trace_header *header, const struct tm_event *event,
                                        int64_t *weight)
{
    if (event->type->kind == TM_EVENT_PERF_CPU) {
        *weight = (int64_t)tm_u64_at(event->payload, offsetof(struct tm_perf_cpu_payload, time));
        return true;
    }
    int64_t value = 1; /* a timer's sample is one interval */
    if (event->type->kind == TM_EVENT_UNIVERSAL_CPU && !tm_universal_value_parse(event, &value))
        return false;
    *weight = tm_whole_microseconds(tm_universal_sample_time(header, value));
    return true;
}

/* How many occurrences an event stands for. perf samples one in each period; its clocks count no occurrences. */
int64_t tm_occurrences_of(const struct tm_event *event);

/* The event's own thread is the new one. */
struct tm_fork {
    uint32_t parent_pid, parent_tid;
};
struct tm_fork tm_fork_of(const struct tm_event *event);

struct tm_task_name {
    struct tm_span name;
    bool is_exec;
    bool replaces_program; /* an exec in a process that has had samples or mappings of its own */
};
struct tm_task_name tm_task_name_of(const struct tm_event *event);

/* One of perf's context switches, of the event's own thread. */
struct tm_perf_switch {
    bool goes_out;
    uint32_t next_tid; /* the thread that takes its place, or TM_NO_ID */
};
struct tm_perf_switch tm_perf_switch_of(const struct tm_event *event);

struct tm_thread_event {
    uint32_t pid, tid;
    struct tm_span name; /* UTF-16 */
};
bool tm_thread_event_parse(const struct tm_event *event, struct tm_thread_event *out);

struct tm_image_event {
    uint64_t base, size;
    uint32_t pid;
    bool listed;         /* it tells what is there, not what changed */
    struct tm_span path; /* UTF-16 */
};
bool tm_image_event_parse(const struct tm_event *event, struct tm_image_event *out);

struct tm_image_pdb {
    uint64_t base;
    uint32_t pid, age;
    struct tm_span guid, name;
};
bool tm_image_pdb_parse(const struct tm_event *event, struct tm_image_pdb *out);

/* The sampling intervals that held before the event and that hold after it, in nanoseconds. Both are 0 if the event is
 * about another source than the timer. */
struct tm_sample_intervals {
    int64_t before, after;
};
struct tm_sample_intervals tm_sample_intervals_of(const struct tm_event *event);

/* The event's own thread is the one that comes in. */
static inline uint32_t tm_switched_out_thread(const struct tm_event *event)
{
    return tm_u32_at(event->payload, 4);
}
