/* chunk.h: copies of events, packed one after another, with a list of those that are ready for the collectors. */
#pragma once

#include "base/vec.h"
#include "event/event.h"

/* An event without its pointers. Its payload follows it, and then its activity ids if it has any. */
struct tm_packed_event {
    int64_t time;
    struct tm_event_type *type;
    uint64_t payload_offset;
    uint32_t pid, tid;
    struct tm_stack_handle stack;
    uint32_t payload_size;
    uint16_t processor;
    uint8_t version, pointer_size;
    bool has_activity;
    uint8_t payload[];
};

/* Where a packed event lies, in words of 8 bytes. */
struct tm_chunk_place {
    uint32_t at, words;
};

struct tm_ready_event {
    uint32_t at;
    bool is_at_once; /* it is for the collectors that take it in file order */
};

struct tm_chunk {
    TM_VEC(uint64_t) store;
    TM_VEC(struct tm_ready_event) ready; /* in the order in which they are to be taken */
};

static inline const struct tm_packed_event *tm_chunk_at(const struct tm_chunk *chunk, uint32_t at)
{
    return (const struct tm_packed_event *)(chunk->store.at + at);
}

static inline struct tm_chunk_place tm_chunk_reserve(struct tm_pool *pool, struct tm_chunk *chunk, size_t words)
{
    struct tm_chunk_place place = {.at = (uint32_t)chunk->store.count, .words = (uint32_t)words};
    TM_RESERVE(pool, &chunk->store, chunk->store.count + words);
    chunk->store.count += words;
    return place;
}

static inline struct tm_chunk_place tm_chunk_pack(struct tm_pool *pool, struct tm_chunk *chunk,
                                                  const struct tm_event *event)
{
    size_t ids_size = event->activity ? sizeof *event->activity : 0;
    size_t size = offsetof(struct tm_packed_event, payload) + event->payload.size + ids_size;
    struct tm_chunk_place place = tm_chunk_reserve(pool, chunk, (size + 7) / 8);
    struct tm_packed_event *packed = (struct tm_packed_event *)(chunk->store.at + place.at);
    packed->time = event->time;
    packed->type = event->type;
    packed->payload_offset = event->payload_offset;
    packed->pid = event->pid;
    packed->tid = event->tid;
    packed->stack = event->stack;
    packed->payload_size = (uint32_t)event->payload.size;
    packed->processor = event->processor;
    packed->version = event->version;
    packed->pointer_size = event->pointer_size;
    packed->has_activity = event->activity != NULL;
    if (event->payload.size)
        memcpy(packed->payload, event->payload.data, event->payload.size);
    if (event->activity)
        memcpy(packed->payload + event->payload.size, event->activity, ids_size);
    return place;
}

/* The event borrows its payload from the chunk. */
static inline struct tm_event tm_chunk_unpack(const struct tm_packed_event *packed)
{
    const uint8_t *after_payload = packed->payload + packed->payload_size;
    return (struct tm_event){
        .time = packed->time,
        .type = packed->type,
        .payload = {.data = packed->payload, .size = packed->payload_size},
        .payload_offset = packed->payload_offset,
        .activity = packed->has_activity ? (const struct tm_activity_ids *)after_payload : NULL,
        .pid = packed->pid,
        .tid = packed->tid,
        .stack = packed->stack,
        .processor = packed->processor,
        .version = packed->version,
        .pointer_size = packed->pointer_size,
    };
}
