/* record.h: the framing of perf's records. The numbers are those of <linux/perf_event.h> and of perf itself, and are
 * spelled out because a file may be newer than the headers that tracemill is built with. */
#pragma once

#include "base/cursor.h"

enum tm_perf_record_type {
    TM_PERF_RECORD_MMAP = 1,
    TM_PERF_RECORD_LOST = 2,
    TM_PERF_RECORD_COMM = 3,
    TM_PERF_RECORD_EXIT = 4,
    TM_PERF_RECORD_THROTTLE = 5,
    TM_PERF_RECORD_FORK = 7,
    TM_PERF_RECORD_SAMPLE = 9,
    TM_PERF_RECORD_MMAP2 = 10,
    TM_PERF_RECORD_LOST_SAMPLES = 13,
    TM_PERF_RECORD_SWITCH = 14,
    TM_PERF_RECORD_SWITCH_CPU_WIDE = 15,
    TM_PERF_RECORD_KSYMBOL = 17,
    TM_PERF_RECORD_CALLCHAIN_DEFERRED = 22,
    /* From here on, perf writes them and not the kernel. */
    TM_PERF_RECORD_ATTR = 64,
    TM_PERF_RECORD_TRACING_DATA = 66,
    TM_PERF_RECORD_BUILD_ID = 67,
    TM_PERF_RECORD_FINISHED_ROUND = 68,
    TM_PERF_RECORD_AUXTRACE = 71,
    TM_PERF_RECORD_EVENT_UPDATE = 78,
    TM_PERF_RECORD_FEATURE = 80,
    TM_PERF_RECORD_COMPRESSED = 81,
    TM_PERF_RECORD_COMPRESSED2 = 83,
    TM_PERF_RECORD_TYPES = 128, /* leaves room for those of later versions */
};

/* Parts of a record's `misc`. What a high bit means depends on the type. */
enum {
    TM_PERF_MODE_MASK = 7,
    TM_PERF_MODE_KERNEL = 1,
    TM_PERF_MODE_GUEST_KERNEL = 4,
    TM_PERF_MODE_GUEST_USER = 5,
    TM_PERF_MISC_MMAP_DATA = 1 << 13,
    TM_PERF_MISC_COMM_EXEC = 1 << 13,
    TM_PERF_MISC_FORK_EXEC = 1 << 13,
    TM_PERF_MISC_SWITCH_OUT = 1 << 13,
    TM_PERF_MISC_MMAP_BUILD_ID = 1 << 14,
    TM_PERF_MISC_BUILD_ID_SIZE = 1 << 15,
    TM_PERF_MISC_LOST_TO_FILTER = 1 << 15,
};

enum { TM_PERF_RECORD_HEADER_SIZE = 8, TM_PERF_LONGEST_BUILD_ID = 20 };

struct tm_perf_record {
    uint32_t type;
    uint16_t misc;
    uint16_t size; /* with its header */
    struct tm_span body;
};

enum tm_perf_framing { TM_PERF_WHOLE, TM_PERF_PARTIAL, TM_PERF_GARBLED };

/* Reads the record that `bytes` start with. It borrows them. */
static inline enum tm_perf_framing tm_perf_record_at(struct tm_span bytes, struct tm_perf_record *record)
{
    struct tm_cursor in = tm_cursor_over(bytes, 0);
    record->type = tm_read_u32(&in);
    record->misc = tm_read_u16(&in);
    record->size = tm_read_u16(&in);
    if (in.failed)
        return TM_PERF_PARTIAL;
    if (!record->type || record->type >= TM_PERF_RECORD_TYPES || record->size < TM_PERF_RECORD_HEADER_SIZE)
        return TM_PERF_GARBLED;
    record->body = tm_read_span(&in, record->size - TM_PERF_RECORD_HEADER_SIZE);
    return in.failed ? TM_PERF_PARTIAL : TM_PERF_WHOLE;
}

static inline bool tm_perf_is_of_guest(const struct tm_perf_record *record)
{
    unsigned mode = record->misc & TM_PERF_MODE_MASK;
    return mode == TM_PERF_MODE_GUEST_KERNEL || mode == TM_PERF_MODE_GUEST_USER;
}

/* The text in a field that is padded with zeros. */
static inline struct tm_span tm_perf_text(struct tm_span field)
{
    return (struct tm_span){field.data, field.size ? strnlen((const char *)field.data, field.size) : 0};
}
