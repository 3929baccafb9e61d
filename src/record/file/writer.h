/* writer.h: makes one nettrace of the runtime's streams and of the recorder's own events.
 *
 * Events may be given in any order. They wait until no older one can come, for about a second, and are then written in
 * time order. The output can be read wherever it is cut. Times are readings of CLOCK_MONOTONIC in nanoseconds, and
 * thread ids are those that the process itself sees. All text is UTF-8, and everything is borrowed for the call.
 * A writer belongs to one thread and lives as long as its pool. Its memory grows with the methods, not the duration.
 * docs/formats.md describes the file. */
#pragma once

#include "base/error.h"
#include "event/recorder.h"

/* What a session of the runtime is for. One of each runs at a time, and another may follow its end. */
enum tm_session_role {
    TM_SESSION_MAIN,  /* all its events are kept */
    TM_SESSION_NAMES, /* only what its rundown adds to earlier ones is kept, as a list of what is there */
    TM_SESSION_HEAP, /* only the heap's objects, roots and types are kept; the main session must have the GC's events */
    TM_SESSION_ROLES
};

struct tm_trace_writer_options {
    uint32_t pid;  /* as the process sees it; 0 takes it from the first session */
    int64_t start; /* of the trace; 0 is now */
    void *context;
    /* Gets the bytes of the file, in order. */
    void (*write)(void *context, const void *data, size_t size);
    /* Gets each event of the runtime as soon as it arrives, with its kind, payload and thread, but without its stack.
     * Its time is a reading of the clock. Methods are TM_EVENT_METHOD_LOAD, _AT_START, _AT_END and _UNLOAD, for
     * tm_method_parse_range. May be NULL. It may add events to the writer. */
    void (*observe)(void *context, enum tm_session_role role, const struct tm_event *event);
};

struct tm_trace_writer;

/* Create it before the first session or sample. */
struct tm_trace_writer *tm_trace_writer_create(struct tm_pool *pool, const struct tm_trace_writer_options *options);

/* Takes the next bytes of a session's stream, from `Nettrace` on, in pieces of any size. Call it with no bytes as soon
 * as the session has started. False if the stream cannot be understood: the rest of it is then ignored. */
bool tm_trace_writer_feed(struct tm_trace_writer *writer, enum tm_session_role role, struct tm_span bytes,
                          struct tm_error *error);
/* The session's socket has closed. Returns whether its stream was whole. */
bool tm_trace_writer_end_session(struct tm_trace_writer *writer, enum tm_session_role role);
/* Whether the collection that lists the heap has ended, so that the heap's session can be stopped. */
bool tm_trace_writer_has_snapshot(const struct tm_trace_writer *writer);

/* Writes what is ready. Call it a few times a second, after reading the sockets. The
 * recorder's own events may be up to half a second older than `now` when they are added. */
void tm_trace_writer_flush(struct tm_trace_writer *writer, int64_t now);
/* Writes all that waits, and the end mark. Nothing may be added afterwards. */
void tm_trace_writer_finish(struct tm_trace_writer *writer);

struct tm_trace_writer_totals {
    uint64_t events, samples; /* taken so far; `events` are the runtime's */
    uint64_t lost_events;
    uint64_t waiting_bytes; /* not yet written */
};
struct tm_trace_writer_totals tm_trace_writer_totals(const struct tm_trace_writer *writer);

/* The recorder's own events. */

struct tm_recorded_sample {
    int64_t time;
    int64_t period; /* the processor time that it stands for, in nanoseconds */
    uint32_t tid, processor;
    const uint64_t *addresses; /* the instruction pointer first, so the kernel's frames before the program's */
    size_t count;
    bool is_truncated; /* it does not reach the start of the thread */
};
void tm_trace_writer_add_sample(struct tm_trace_writer *writer, const struct tm_recorded_sample *sample);
void tm_trace_writer_add_lost_samples(struct tm_trace_writer *writer, int64_t time, uint64_t count);

/* An executable mapping. The kernel's has the path `[kernel.kallsyms]`. */
struct tm_recorded_mapping {
    uint64_t start, size, file_offset;
    const char *path;
    struct tm_span build_id; /* its bytes; may be empty */
};
/* A time that is written already, such as 0, stands for the earliest that is not. That holds for symbols and names too.
 */
void tm_trace_writer_add_mapping(struct tm_trace_writer *writer, int64_t time,
                                 const struct tm_recorded_mapping *mapping);
/* A native or kernel function at its address in the process, as its symbol table spells it. Add it once for each
 * mapping of its file, after that mapping, with the time of the first sample that has it. */
void tm_trace_writer_add_symbol(struct tm_trace_writer *writer, int64_t time, uint64_t start, uint64_t size,
                                const char *name);
/* The kernel cuts a name at any byte, so this one need not be valid UTF-8. */
void tm_trace_writer_add_thread_name(struct tm_trace_writer *writer, int64_t time, uint32_t tid, const char *name);

/* Any of the recorder's events that has no stack. `payload` has the fields of its row in event/recorder.c. */
void tm_trace_writer_add(struct tm_trace_writer *writer, enum tm_recorded_type type, int64_t time, uint32_t tid,
                         struct tm_span payload);
