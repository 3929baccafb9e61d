/* schema.h: the layout of a payload, in one form for every way in which a trace can describe it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TM_MAX_FIELD_NESTING = 16 };

enum tm_field_type {
    TM_FIELD_UNKNOWN, /* of unknown size, so decoding stops here */
    TM_FIELD_I8,
    TM_FIELD_U8,
    TM_FIELD_I16,
    TM_FIELD_U16,
    TM_FIELD_I32,
    TM_FIELD_U32,
    TM_FIELD_I64,
    TM_FIELD_U64,
    TM_FIELD_HEX32,
    TM_FIELD_HEX64,
    TM_FIELD_POINTER,
    TM_FIELD_VARINT,
    TM_FIELD_VARUINT,
    TM_FIELD_FLOAT,
    TM_FIELD_DOUBLE,
    TM_FIELD_DECIMAL,
    TM_FIELD_BOOL8,
    TM_FIELD_BOOL32,
    TM_FIELD_CHAR8, /* an array of characters is text */
    TM_FIELD_CHAR16,
    TM_FIELD_BYTE, /* an array of these is binary data */
    TM_FIELD_UTF8Z,
    TM_FIELD_UTF16Z,
    TM_FIELD_GUID,
    TM_FIELD_FILE_TIME,
    TM_FIELD_SYSTEM_TIME,
    TM_FIELD_SID,
    TM_FIELD_STRUCT, /* its children, one after another */
    TM_FIELD_ARRAY,  /* of its one child, whose name is not used */
};

/* How an array says how long it is. */
enum tm_field_length {
    TM_LENGTH_FIXED,    /* `length` elements */
    TM_LENGTH_COUNTED,  /* a u16 count of elements comes first */
    TM_LENGTH_SIZED,    /* a u16 count of bytes comes first */
    TM_LENGTH_IN_FIELD, /* the earlier field of the same struct or event whose index is `length` has the count */
    TM_LENGTH_RELATIVE, /* nettrace's RelLoc */
    TM_LENGTH_ABSOLUTE, /* nettrace's DataLoc */
};

struct tm_fields {
    const struct tm_field *at;
    size_t count;
};

struct tm_field {
    const char *name; /* valid UTF-8 */
    enum tm_field_type type;
    enum tm_field_length length_kind;
    uint32_t length;
    struct tm_fields children;
};
