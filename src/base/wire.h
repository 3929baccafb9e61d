/* wire.h: the fields of a protocol buffer, one at a time. */
#pragma once

#include "base/cursor.h"

enum tm_wire { TM_WIRE_VARINT = 0, TM_WIRE_64 = 1, TM_WIRE_BYTES = 2, TM_WIRE_32 = 5 };

struct tm_wire_field {
    uint64_t number, wire;
    uint64_t value;        /* for TM_WIRE_BYTES, the length */
    struct tm_cursor body; /* for TM_WIRE_VARINT, the number's own bytes: a packed list of one */
};

/* False at the end, and where `in` has failed. */
static inline bool tm_wire_next(struct tm_cursor *in, struct tm_wire_field *field)
{
    if (!tm_left(in))
        return false;
    uint64_t tag = tm_read_varint(in);
    *field = (struct tm_wire_field){tag >> 3, tag & 7, 0, *in};
    if (field->number && field->wire == TM_WIRE_VARINT) {
        field->value = tm_read_varint(in);
        field->body = tm_read_part(&field->body, tm_offset(in) - tm_offset(&field->body));
    } else if (field->number && field->wire == TM_WIRE_BYTES) {
        field->value = tm_read_varint(in);
        field->body = tm_read_part(in, field->value);
    } else if (field->number && (field->wire == TM_WIRE_64 || field->wire == TM_WIRE_32)) {
        field->body = tm_read_part(in, field->wire == TM_WIRE_64 ? 8 : 4);
    } else {
        tm_cursor_fail(in);
    }
    return !in->failed;
}
