/* record.h: one record of an ETL buffer, whatever its kind of header. */
#pragma once

#include "base/cursor.h"

enum tm_record_family {
    TM_RECORD_KERNEL,  /* `id` is a hook */
    TM_RECORD_CLASSIC, /* `id` is an opcode, and `guid` that of the event */
    TM_RECORD_MODERN,
};

struct tm_etl_record {
    int64_t ticks;
    enum tm_record_family family;
    uint32_t type_number; /* see record_feed.h */
    const uint8_t *guid;
    const uint8_t *activity, *related_activity; /* GUIDs, or NULL */
    uint32_t pid, tid;                          /* TM_NO_ID where the header has none */
    uint16_t id, processor;
    uint8_t version, pointer_size, frame_size;
    struct tm_span payload, frames, schema, traits; /* the last three are extended data */
    uint64_t offset;                                /* in the file; of its buffer, if that is compressed */
};

/* Takes the next record from the records of a buffer. False at their end; the cursor has then failed if one is damaged.
 */
bool tm_etl_next_record(struct tm_cursor *in, struct tm_etl_record *record);
/* The time of the record that `bytes` start with, of which only the header need be there. */
int64_t tm_etl_first_ticks(struct tm_span bytes);
/* False if that record is one that is stepped over, whose time cannot be relied on. */
bool tm_etl_starts_with_event(struct tm_span bytes);

/* The lowest address of the kernel. */
static inline uint64_t tm_etl_kernel_start(unsigned pointer_size)
{
    return pointer_size == 4 ? 0x80000000 : 0xFFFF000000000000;
}
