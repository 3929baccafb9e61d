/* stream.h: the meeting point of a decoder, which fills it, and one consumer. */
#pragma once

#include "base/notes.h"
#include "base/number.h"
#include "base/traits.h"
#include "event/event.h"
#include "event/stacks.h"

/* A decoder fills this before its first event. */
struct tm_trace_header {
    const char *format; /* only to be shown; `traits` says what it gives */
    unsigned version, pointer_size, processors;
    const char *system; /* or NULL */
    uint32_t pid;       /* of the one process that was traced, or TM_NO_ID */
    int64_t start_utc;  /* or TM_UNKNOWN */
    int64_t start_ticks;
    double tick;              /* nanoseconds */
    int64_t sample_interval;  /* as the recorder intended it, in nanoseconds */
    bool has_monotonic_clock; /* `start_ticks` is a reading of CLOCK_MONOTONIC */
    struct tm_traits traits;
};

struct tm_consumer {
    void *context;
    bool wants_stacks, wants_activities;
    bool wants_names; /* it chooses types by name, so names must be known when they are declared */
    /* Once for each type, before its first event. It may set `in_order` and `at_once`. */
    void (*declare)(void *context, struct tm_event_type *type);
    void (*event)(void *context, const struct tm_event *event);
    /* No later event is older than `time`. */
    void (*watermark)(void *context, int64_t time);
    /* The consumer may work on a thread of its own. This returns when it is at rest, as it must be before the decoder
     * writes notes, and when the decoder returns. A decoder of ordered events need not call it. */
    void (*drain)(void *context);
    void (*name_thread)(void *context, uint32_t pid, uint32_t tid, const char *name);
};

/* A frame that the recording gives by name. In stacks, an address that no processor has stands for it. */
struct tm_named_frame {
    const char *symbol, *path; /* as the recorder spelled them; NULL if it did not know */
    uint64_t address;          /* only to be shown */
    const char *file;          /* or NULL */
    uint32_t line;
    bool is_kernel, is_inlined;
};
#define TM_NAMED_USER_FRAMES UINT64_C(0x7E00000000000000)
#define TM_NAMED_KERNEL_FRAMES UINT64_C(0xFE00000000000000)

struct tm_stream {
    struct tm_pool *pool;
    struct tm_notes *notes;
    /* Where a decoder that unwinds stacks finds its files. Both may be NULL. */
    struct tm_input *input;
    const tm_strings *symbol_paths;
    struct tm_consumer consumer;
    struct tm_trace_header header;
    struct tm_cache_gap after_header;
    struct tm_stacks stacks;
    TM_VEC(struct tm_event_type *) types;
    TM_VEC(struct tm_named_frame) named_frames;
    uint64_t events_lost, buffers_lost;
    int64_t last_time;   /* of any event */
    int64_t last_active; /* of any event that is not rundown */
    struct tm_cache_gap after_times;
};

/* Copies `type`, classifies it, and declares it to the consumer. The strings must live as long as the stream. */
struct tm_event_type *tm_stream_declare(struct tm_stream *stream, struct tm_event_type type);

/* NULL for a real address. */
static inline const struct tm_named_frame *tm_stream_named_frame(const struct tm_stream *stream, uint64_t address)
{
    uint64_t index = address - (address >= TM_NAMED_KERNEL_FRAMES ? TM_NAMED_KERNEL_FRAMES : TM_NAMED_USER_FRAMES);
    return index < stream->named_frames.count ? &stream->named_frames.at[index] : NULL;
}

static inline int64_t tm_stream_time(const struct tm_stream *stream, uint64_t ticks)
{
    uint64_t elapsed = ticks - (uint64_t)stream->header.start_ticks;
    bool is_in_nanoseconds = stream->header.tick == 1 && elapsed < UINT64_C(1) << 52; /* as on Linux */
    return is_in_nanoseconds ? (int64_t)elapsed : tm_round((double)(int64_t)elapsed * stream->header.tick);
}

static inline void tm_stream_count(struct tm_stream *stream, struct tm_event_type *type, int64_t time)
{
    type->count++;
    stream->last_time = TM_MAX(stream->last_time, time);
    if (!type->rundown)
        stream->last_active = TM_MAX(stream->last_active, time);
}
