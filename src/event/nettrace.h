/* nettrace.h: the parts of the nettrace format that its decoder shares with the recorder, which rewrites streams. */
#pragma once

#include "event/event.h"

enum { TM_RUNTIME_STACK_LIMIT = 100 }; /* the most frames that the runtime keeps */

/* Before version 6, a block is an object of the FastSerialization format. Its head has three tags, two versions and the
 * size of its type's name. */
enum { TM_NULL_TAG = 1, TM_BEGIN_TAG = 5, TM_END_TAG = 6 };
enum { TM_OBJECT_VERSION_AT = 3, TM_OBJECT_NAME_SIZE_AT = 11, TM_OBJECT_HEAD = 15 };

enum { TM_BLOCK_IS_COMPRESSED = 1 }; /* in the flags of a block's header */

/* The flags of a compressed record. */
enum {
    TM_RECORD_HAS_METADATA = 1,
    TM_RECORD_HAS_CAPTURE = 2,
    TM_RECORD_HAS_THREAD = 4,
    TM_RECORD_HAS_STACK = 8,
    TM_RECORD_HAS_ACTIVITY = 16, /* in version 6, a label list */
    TM_RECORD_HAS_RELATED_ACTIVITY = 32,
    TM_RECORD_IS_SORTED = 64,
    TM_RECORD_HAS_SIZE = 128,
};

struct tm_nettrace_record {
    uint64_t metadata, thread, capture, stack, ticks, labels, size;
    uint32_t sequence, processor;
    bool sorted;
    struct tm_span payload, frames;
    uint64_t payload_offset;
    const uint8_t *activity, *related_activity; /* in the block, or NULL; before version 6 */
};

/* Whether the records are compressed. */
static inline bool tm_read_block_header(struct tm_cursor *in)
{
    uint16_t size = tm_read_u16(in);
    uint16_t flags = tm_read_u16(in);
    tm_skip(in, (uint64_t)size - sizeof size - sizeof flags);
    return flags & TM_BLOCK_IS_COMPRESSED;
}

static inline void tm_read_record_payload(struct tm_cursor *in, struct tm_nettrace_record *record)
{
    record->payload_offset = tm_offset(in);
    record->payload = tm_read_span(in, record->size);
}

__attribute__((always_inline)) static inline void tm_read_record_activities(struct tm_cursor *in, uint8_t flags,
                                                                            struct tm_nettrace_record *record)
{
    if (flags & TM_RECORD_HAS_ACTIVITY)
        record->activity = tm_read_span(in, TM_ACTIVITY_ID_SIZE).data;
    if (flags & TM_RECORD_HAS_RELATED_ACTIVITY)
        record->related_activity = tm_read_span(in, TM_ACTIVITY_ID_SIZE).data;
}

/* A field that is left out keeps its value from the record before. */
__attribute__((always_inline)) static inline void tm_read_compressed_record(struct tm_cursor *in, unsigned version,
                                                                            struct tm_nettrace_record *record)
{
    uint8_t flags = tm_read_u8(in);
    if (flags & TM_RECORD_HAS_METADATA)
        record->metadata = tm_read_varint(in);
    if (flags & TM_RECORD_HAS_CAPTURE) {
        record->sequence += (uint32_t)tm_read_varint(in);
        record->capture = tm_read_varint(in);
        record->processor = (uint32_t)tm_read_varint(in);
    }
    record->sequence++;
    if (flags & TM_RECORD_HAS_THREAD)
        record->thread = tm_read_varint(in);
    if (flags & TM_RECORD_HAS_STACK)
        record->stack = tm_read_varint(in);
    record->ticks += tm_read_varint(in); /* wraps when time goes back */
    if (version >= 6 && flags & TM_RECORD_HAS_ACTIVITY)
        record->labels = tm_read_varint(in);
    else if (version < 6 && flags & (TM_RECORD_HAS_ACTIVITY | TM_RECORD_HAS_RELATED_ACTIVITY))
        tm_read_record_activities(in, flags, record);
    record->sorted = flags & TM_RECORD_IS_SORTED;
    if (flags & TM_RECORD_HAS_SIZE)
        record->size = tm_read_varint(in);
    tm_read_record_payload(in, record);
}
