/* system.h: typed views of what an operating system says about processes, images and symbols.
 * The rules of clr.h hold here too, but text is UTF-8 unless a field says otherwise. */
#pragma once

#include "event/stream.h"

struct tm_process_event {
    uint32_t pid;
    struct tm_span name;
    struct tm_span command_line; /* UTF-16 */
};
bool tm_process_event_parse(const struct tm_event *event, struct tm_process_event *out);

struct tm_mapping {
    uint64_t id, start, end, file_offset, metadata;
    struct tm_span path;
};
bool tm_mapping_parse(const struct tm_event *event, struct tm_mapping *out);

struct tm_mapping_metadata {
    uint64_t id;
    struct tm_span symbols; /* JSON */
};
bool tm_mapping_metadata_parse(const struct tm_event *event, struct tm_mapping_metadata *out);

struct tm_process_symbol {
    uint64_t mapping, start, end;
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

/* The time that a kernel's CPU sample of either kind stands for, in whole microseconds. False if it is damaged. */
static inline bool tm_cpu_sample_weight(const struct tm_trace_header *header, const struct tm_event *event,
                                        int64_t *weight)
{
    int64_t value = 1; /* a timer's sample is one interval */
    if (event->type->kind == TM_EVENT_UNIVERSAL_CPU && !tm_universal_value_parse(event, &value))
        return false;
    *weight = tm_whole_microseconds(tm_universal_sample_time(header, value));
    return true;
}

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
