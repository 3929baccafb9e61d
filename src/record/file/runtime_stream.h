/* runtime_stream.h: takes a session's stream apart as its bytes arrive.
 * The decoder asks its source for bytes and reads every version; this is handed bytes, and reads only what a runtime
 * sends on its socket: version 4 with compressed records. */
#pragma once

#include "record/file/blocks.h"

/* Start with tm_runtime_stream_make, and set the callbacks. */
struct tm_runtime_stream {
    void *context;
    /* The id in the file for a type, or 0 to leave its events out. It may change `metadata`, which has no id. */
    uint32_t (*define)(void *context, const struct tm_event_type *type, struct tm_text *metadata);
    /* Gets all events. */
    void (*take)(void *context, struct tm_event_type *type, struct tm_file_event *event);
    struct tm_file_header header; /* `pointer_size` is 0 until it has come; `start_utc` is not set */
    int64_t watermark;            /* no later event is older */
    uint64_t lost;                /* events that the runtime dropped; the owner may clear it */
    bool has_ended;               /* its end mark has come */
    /* Private. */
    struct tm_pool *pool;
    double tick; /* nanoseconds */
    struct tm_text input, metadata, stack_bytes;
    uint64_t offset; /* of `input` in the stream */
    struct tm_table types, stacks, threads;
};

struct tm_runtime_stream tm_runtime_stream_make(struct tm_pool *pool);
/* Feed it no more after a failure. */
bool tm_runtime_stream_feed(struct tm_runtime_stream *stream, struct tm_span bytes, struct tm_error *error);
