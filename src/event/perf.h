/* perf.h: what the Linux kernel tells perf, as plain values. A decoder of any of perf's formats gives them to a feed,
 * which declares and counts their types and hands them to the stream's consumer. Collectors read them through the views
 * of system.h, which are the same for every format.
 *
 * Fill the stream's header first, with TM_PERF_TRAITS. Then either give everything in time order, or clear
 * `ordered_events` and call the consumer's `watermark` and `drain`. Text is UTF-8, and borrowed for the call. */
#pragma once

#include "event/stream.h"

#define TM_PERF_PROVIDER "perf"               /* of samples */
#define TM_PERF_RECORD_PROVIDER "perf-record" /* of all else */
#define TM_PERF_TRAITS ((struct tm_traits){.recorder = TM_RECORDER_PERF, .ordered_events = true, .thread_names = true})

struct tm_perf_feed;
struct tm_perf_counter; /* one of the events that were sampled, such as cpu-clock or page-faults */

/* When and where something happened. */
struct tm_perf_origin {
    int64_t time;      /* nanoseconds since the start of the trace; 0 for what perf found there */
    uint32_t pid, tid; /* TM_NO_ID if the recording does not say */
    uint16_t processor;
};

struct tm_perf_feed *tm_perf_feed_create(struct tm_stream *stream);
/* Call after the last event, also of a file that is cut. */
void tm_perf_feed_finish(struct tm_perf_feed *feed);

/* `name` is perf's, with its modifiers, as in `cpu-clock:u`, `cpu_core/cycles/P` or `sched:sched_switch`, and decides
 * what the samples mean. The same name gives the same counter. `frequency` is the samples a second that were asked for,
 * or 0 if that is not known or the period was fixed. Declare all that are known before the first sample. */
struct tm_perf_counter *tm_perf_counter(struct tm_perf_feed *feed, const char *name, uint64_t frequency);

struct tm_perf_sample {
    struct tm_perf_origin origin;
    struct tm_perf_counter *counter;
    struct tm_stack_handle stack; /* from tm_stacks_add: leaf first, without perf's context markers */
    uint64_t period;              /* 0 if the recording does not say */
    /* For sched:sched_switch, whose own thread goes out. `next_tid` comes in, if `has_next`. */
    uint32_t next_tid;
    bool has_next;
    struct tm_span details; /* a tracepoint's fields as text, for `events`; may be empty */
};
void tm_perf_add_sample(struct tm_perf_feed *feed, const struct tm_perf_sample *sample);

/* PERF_RECORD_SWITCH and PERF_RECORD_SWITCH_CPU_WIDE: the origin's thread leaves its processor, or gets one. */
void tm_perf_add_switch(struct tm_perf_feed *feed, struct tm_perf_origin origin, bool goes_out);

struct tm_perf_mapping {
    uint64_t start, size, file_offset;
    struct tm_span path;
    struct tm_span build_id;          /* its bytes; may be empty */
    uint64_t inode, inode_generation; /* 0 if unknown */
};
/* The kernel and its modules have the pid TM_NO_ID. */
void tm_perf_add_mapping(struct tm_perf_feed *feed, struct tm_perf_origin origin,
                         const struct tm_perf_mapping *mapping);

/* Code that lies there from the origin's time on, with its name as a perf map or a jitdump spells it. */
void tm_perf_add_symbol(struct tm_perf_feed *feed, struct tm_perf_origin origin, uint64_t start, uint64_t size,
                        struct tm_span name);

/* The origin is the new thread. If its pid is not `parent_pid`, it is a new process with its parent's mappings. Leave
 * out the forks that perf makes up for what was already running (PERF_RECORD_MISC_FORK_EXEC). */
void tm_perf_add_fork(struct tm_perf_feed *feed, struct tm_perf_origin origin, uint32_t parent_pid,
                      uint32_t parent_tid);
/* Names the origin's thread, and its process if it is the main thread. An exec drops the process's mappings. */
void tm_perf_add_name(struct tm_perf_feed *feed, struct tm_perf_origin origin, struct tm_span name, bool is_exec);
void tm_perf_add_exit(struct tm_perf_feed *feed, struct tm_perf_origin origin);
/* PERF_RECORD_LOST and PERF_RECORD_LOST_SAMPLES. Newer perfs report the same loss in both; the larger sum counts. */
void tm_perf_add_lost(struct tm_perf_feed *feed, uint64_t count, bool is_lost_samples_record);

/* A frame that comes with its name. It returns an address that stands for the frame in stacks. Each call makes a new
 * one, so the decoder remembers those that it has. */
uint64_t tm_perf_add_frame(struct tm_perf_feed *feed, struct tm_named_frame frame);
