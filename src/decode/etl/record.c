#include "decode/etl/record.h"

#include "base/vec.h"
#include "event/event.h"

enum { HEADER_MARK = 0xC0, MESSAGE_MARK = 0x90 };
enum { STACK_32 = 5, STACK_64 = 6, EVENT_SCHEMA = 11, PROVIDER_TRAITS = 12 };

/* By the header's kind. The time is at 16, after the thread and the process, except in the shortest. */
static const struct header_kind {
    uint8_t size, pointer_size;
    enum tm_record_family family;
} header_kinds[] = {
    [0x01] = {32, 4, TM_RECORD_KERNEL},  [0x02] = {32, 8, TM_RECORD_KERNEL},  [0x03] = {24, 4, TM_RECORD_KERNEL},
    [0x04] = {24, 8, TM_RECORD_KERNEL},  [0x10] = {16, 4, TM_RECORD_KERNEL},  [0x11] = {16, 8, TM_RECORD_KERNEL},
    [0x0A] = {48, 4, TM_RECORD_CLASSIC}, [0x14] = {48, 8, TM_RECORD_CLASSIC}, [0x0B] = {72, 4, TM_RECORD_CLASSIC},
    [0x15] = {72, 8, TM_RECORD_CLASSIC}, [0x12] = {80, 4, TM_RECORD_MODERN},  [0x13] = {80, 8, TM_RECORD_MODERN},
};

static struct header_kind kind_of(uint32_t marker)
{
    size_t kind = marker >> 16 & 0xFF;
    return marker >> 24 == HEADER_MARK && kind < TM_COUNT(header_kinds) ? header_kinds[kind] : (struct header_kind){0};
}

int64_t tm_etl_first_ticks(struct tm_span bytes)
{
    return (int64_t)tm_u64_at(bytes, kind_of(tm_u32_at(bytes, 0)).size == 16 ? 8 : 16);
}

static void read_extended_data(struct tm_cursor *in, struct tm_etl_record *record)
{
    for (bool more = true; more && !in->failed;) {
        tm_skip(in, 2);
        uint16_t type = tm_read_u16(in);
        more = tm_read_u16(in) & 1;
        struct tm_span data = tm_read_span(in, tm_read_u16(in));
        tm_skip(in, TM_MIN((0 - data.size) % 8, tm_left(in)));
        if ((type == STACK_32 || type == STACK_64) && data.size > 8) {
            record->frames = (struct tm_span){data.data + 8, data.size - 8};
            record->frame_size = type == STACK_32 ? 4 : 8;
        } else if (type == EVENT_SCHEMA || type == PROVIDER_TRAITS) {
            *(type == EVENT_SCHEMA ? &record->schema : &record->traits) = data;
        }
    }
}

static bool read_record(struct tm_span bytes, struct header_kind kind, struct tm_etl_record *record)
{
    struct tm_cursor in = tm_cursor_at(bytes, kind.size);
    bool has_ids = kind.size > 16;
    record->family = kind.family;
    record->pointer_size = kind.pointer_size;
    record->tid = has_ids ? tm_u32_at(bytes, 8) : TM_NO_ID;
    record->pid = has_ids ? tm_u32_at(bytes, 12) : TM_NO_ID;
    record->ticks = (int64_t)tm_u64_at(bytes, has_ids ? 16 : 8);
    record->frames.size = record->schema.size = record->traits.size = 0;
    record->guid = in.failed || kind.family == TM_RECORD_KERNEL ? NULL : bytes.data + 24;
    if (kind.family == TM_RECORD_KERNEL) {
        uint8_t counters = tm_u8_at(bytes, 1);
        record->version = tm_u8_at(bytes, 0);
        record->id = tm_u16_at(bytes, 6);
        tm_skip(&in, 8 * (size_t)((counters & 7) + (counters >> 7)));
    } else if (kind.family == TM_RECORD_CLASSIC) {
        record->id = tm_u8_at(bytes, 4);
        record->version = tm_u8_at(bytes, 6);
    } else {
        record->id = tm_u16_at(bytes, 40);
        record->version = tm_u8_at(bytes, 42);
        if (tm_u16_at(bytes, 4) & 1)
            read_extended_data(&in, record);
    }
    record->payload = tm_read_rest(&in);
    return !in.failed;
}

bool tm_etl_next_record(struct tm_cursor *in, struct tm_etl_record *record)
{
    while (tm_left(in) >= 8) {
        struct tm_span rest = {in->at, tm_left(in)};
        uint32_t marker = tm_u32_at(rest, 0);
        if (marker == UINT32_MAX)
            return false;
        struct header_kind kind = kind_of(marker);
        size_t size = tm_u16_at(rest, kind.size && kind.family == TM_RECORD_KERNEL ? 4 : 0);
        bool sound =
            size >= 8 && size <= rest.size &&
            (kind.size ? read_record((struct tm_span){rest.data, size}, kind, record) : marker >> 24 == MESSAGE_MARK);
        if (!sound) {
            tm_cursor_fail(in);
            return false;
        }
        tm_skip(in, TM_MIN((size + 7) & ~(size_t)7, rest.size));
        if (kind.size) /* a WPP message cannot be read without its program's symbols */
            return true;
    }
    return false;
}
