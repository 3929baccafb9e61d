#include "event/fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/escape.h"

/* Empty structs, long names and overlapping arrays all make output from few bytes, so each payload gets a budget. */
enum { BASE_BUDGET = 16 * 1024, BUDGET_PER_BYTE = 256 };

struct offsets {
    size_t name, json, text;
};

struct tm_field_decoder {
    struct tm_pool *pool;
    struct tm_text out;    /* the zero-ended strings of all fields */
    struct tm_text string; /* the last string, before escaping */
    TM_VEC(struct offsets) offsets;
    TM_VEC(uint64_t) numbers; /* of the fields so far in each open struct, for arrays whose length is among them */
    tm_decoded_fields fields;
    struct tm_span payload;
    size_t steps, budget;
    uint64_t located; /* the end of the furthest array that lies apart from its field */
    unsigned pointer_size;
};

/* Where a value stands: its nesting, and the index in `numbers` of its struct's first field. */
struct scope {
    unsigned depth;
    size_t first;
};

static bool put_value(struct tm_field_decoder *decoder, struct tm_cursor *in, const struct tm_field *field,
                      struct scope scope, uint64_t *number);

struct tm_field_decoder *tm_field_decoder_create(struct tm_pool *pool)
{
    struct tm_field_decoder *decoder = TM_NEW(pool, struct tm_field_decoder);
    decoder->pool = decoder->out.pool = decoder->string.pool = pool;
    return decoder;
}

static bool may_go_on(struct tm_field_decoder *decoder, struct scope scope)
{
    return scope.depth <= 2 * TM_MAX_FIELD_NESTING && ++decoder->steps + decoder->out.size <= decoder->budget;
}

/* With the fewest digits that read back as the same number. */
static void put_real(struct tm_text *out, double value, bool single)
{
    if (!isfinite(value)) {
        tm_put(out, isnan(value) ? "\"NaN\"" : value < 0 ? "\"-Infinity\"" : "\"Infinity\"");
        return;
    }
    char digits[40];
    for (int precision = single ? 6 : 15; precision <= 17; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, value);
        if ((single ? strtof(digits, NULL) : strtod(digits, NULL)) == value)
            break;
    }
    tm_put(out, digits);
}

/* System.Decimal: a sign, a power of ten, and 96 bits. */
static void put_decimal(struct tm_text *out, struct tm_cursor *in)
{
    uint32_t flags = tm_read_u32(in);
    unsigned __int128 value = tm_read_u32(in);
    value = value << 64 | tm_read_u64(in);
    unsigned scale = flags >> 16 & 0xFF, count = 0;
    char digits[UINT8_MAX + 1];
    for (; value || count <= scale; value /= 10)
        digits[count++] = (char)('0' + (int)(value % 10));
    if (flags >> 31)
        tm_put_char(out, '-');
    while (count--) {
        tm_put_char(out, digits[count]);
        if (count && count == scale)
            tm_put_char(out, '.');
    }
}

/* One outside the calendar's range is shown as the bytes that it was. */
static void put_time(struct tm_text *out, struct tm_span bytes, enum tm_field_type type)
{
    struct tm_cursor in = tm_cursor_over(bytes, 0);
    int64_t time = type == TM_FIELD_FILE_TIME ? tm_from_file_time(tm_read_u64(&in)) : tm_read_system_time(&in);
    if (time == TM_UNKNOWN)
        tm_put_hex(out, bytes);
    else
        tm_put_utc(out, time);
}

static void put_sid(struct tm_text *out, struct tm_cursor *in)
{
    unsigned revision = tm_read_u8(in), parts = tm_read_u8(in);
    uint64_t authority = 0;
    for (int i = 0; i < 6; i++)
        authority = authority << 8 | tm_read_u8(in);
    tm_putf(out, "S-%u-%" PRIu64, revision, authority);
    while (parts-- && !in->failed)
        tm_putf(out, "-%" PRIu32, tm_read_u32(in));
}

/* Text in an array of fixed size is padded with zeros. */
static void put_characters(struct tm_text *out, struct tm_span bytes, size_t width)
{
    size_t size = 0;
    while (bytes.size - size >= width && !tm_span_has(bytes, size, "\0", width))
        size += width;
    (width == 2 ? tm_put_utf16 : tm_put_utf8)(out, (struct tm_span){bytes.data, size});
}

/* The types that are strings in JSON. False for any other. */
static bool read_string(struct tm_text *out, struct tm_cursor *in, enum tm_field_type type, unsigned pointer_size,
                        uint64_t *number)
{
    uint8_t guid[16];
    switch (type) {
    case TM_FIELD_HEX32:
    case TM_FIELD_HEX64:
    case TM_FIELD_POINTER:
        *number = tm_read_pointer(in, type == TM_FIELD_POINTER ? pointer_size : type == TM_FIELD_HEX32 ? 4 : 8);
        tm_putf(out, "0x%" PRIx64, *number);
        return true;
    case TM_FIELD_CHAR8:
        put_characters(out, tm_read_span(in, 1), 1);
        return true;
    case TM_FIELD_CHAR16:
        put_characters(out, tm_read_span(in, 2), 2);
        return true;
    case TM_FIELD_UTF8Z:
        tm_put_utf8(out, tm_read_utf8z(in));
        return true;
    case TM_FIELD_UTF16Z:
        tm_put_utf16(out, tm_read_utf16z(in));
        return true;
    case TM_FIELD_GUID:
        tm_read_into(in, guid, sizeof guid);
        tm_put_guid(out, guid);
        return true;
    case TM_FIELD_FILE_TIME:
    case TM_FIELD_SYSTEM_TIME:
        put_time(out, tm_read_span(in, type == TM_FIELD_FILE_TIME ? 8 : 16), type);
        return true;
    case TM_FIELD_SID:
        put_sid(out, in);
        return true;
    default:
        return false;
    }
}

static bool put_signed(struct tm_text *out, int64_t value, uint64_t *number)
{
    *number = (uint64_t)value;
    tm_put_int(out, value);
    return true;
}

static bool put_unsigned(struct tm_text *out, uint64_t value, uint64_t *number)
{
    if (value <= INT64_MAX)
        return put_signed(out, (int64_t)value, number);
    *number = value;
    tm_putf(out, "%" PRIu64, value);
    return true;
}

static int64_t from_zigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}

/* Numbers and truths. False for any other type. */
static bool put_bare(struct tm_text *out, struct tm_cursor *in, enum tm_field_type type, uint64_t *number)
{
    switch (type) {
    case TM_FIELD_I8:
        return put_signed(out, (int8_t)tm_read_u8(in), number);
    case TM_FIELD_I16:
        return put_signed(out, (int16_t)tm_read_u16(in), number);
    case TM_FIELD_I32:
        return put_signed(out, (int32_t)tm_read_u32(in), number);
    case TM_FIELD_I64:
        return put_signed(out, (int64_t)tm_read_u64(in), number);
    case TM_FIELD_VARINT:
        return put_signed(out, from_zigzag(tm_read_varint(in)), number);
    case TM_FIELD_U8:
    case TM_FIELD_BYTE:
        return put_unsigned(out, tm_read_u8(in), number);
    case TM_FIELD_U16:
        return put_unsigned(out, tm_read_u16(in), number);
    case TM_FIELD_U32:
        return put_unsigned(out, tm_read_u32(in), number);
    case TM_FIELD_U64:
        return put_unsigned(out, tm_read_u64(in), number);
    case TM_FIELD_VARUINT:
        return put_unsigned(out, tm_read_varint(in), number);
    case TM_FIELD_FLOAT:
        put_real(out, tm_read_f32(in), true);
        return true;
    case TM_FIELD_DOUBLE:
        put_real(out, tm_read_f64(in), false);
        return true;
    case TM_FIELD_DECIMAL:
        put_decimal(out, in);
        return true;
    case TM_FIELD_BOOL8:
    case TM_FIELD_BOOL32:
        tm_put(out, (type == TM_FIELD_BOOL8 ? tm_read_u8(in) : tm_read_u32(in)) ? "true" : "false");
        return true;
    default:
        return false;
    }
}

static bool put_struct(struct tm_field_decoder *decoder, struct tm_cursor *in, struct tm_fields members, unsigned depth)
{
    struct scope scope = {depth + 1, decoder->numbers.count};
    tm_put_char(&decoder->out, '{');
    for (size_t i = 0; i < members.count; i++) {
        uint64_t number = 0;
        tm_put(&decoder->out, i ? "," : "");
        tm_put_json(&decoder->out, members.at[i].name);
        tm_put_char(&decoder->out, ':');
        if (!put_value(decoder, in, &members.at[i], scope, &number))
            return false;
        TM_PUSH(decoder->pool, &decoder->numbers, number);
    }
    tm_put_char(&decoder->out, '}');
    decoder->numbers.count = scope.first;
    return true;
}

/* With `count` NULL, the elements fill `in`. */
static bool put_elements(struct tm_field_decoder *decoder, struct tm_cursor *in, const struct tm_field *element,
                         const uint64_t *count, struct scope scope)
{
    if (element->type == TM_FIELD_BYTE || element->type == TM_FIELD_CHAR8 || element->type == TM_FIELD_CHAR16) {
        size_t width = element->type == TM_FIELD_CHAR16 ? 2 : 1;
        struct tm_span bytes = tm_read_span(in, count ? tm_checked_count(in, *count, width) * width : tm_left(in));
        if (element->type == TM_FIELD_BYTE)
            tm_put_hex(&decoder->string, bytes);
        else
            put_characters(&decoder->string, bytes, width);
        tm_put_json(&decoder->out, tm_text_string(&decoder->string));
        return !in->failed;
    }
    scope.depth++;
    tm_put_char(&decoder->out, '[');
    for (uint64_t i = 0, unused; count ? i < *count : tm_left(in) > 0; i++) {
        tm_put(&decoder->out, i ? "," : "");
        if (!put_value(decoder, in, element, scope, &unused))
            return false;
    }
    tm_put_char(&decoder->out, ']');
    return !in->failed;
}

/* An array that lies elsewhere in the payload. */
static struct tm_cursor locate(const struct tm_field_decoder *decoder, struct tm_cursor *in, bool relative)
{
    uint64_t at = tm_read_u16(in), size = tm_read_u16(in);
    struct tm_cursor from = tm_cursor_at(decoder->payload, at + (relative ? tm_offset(in) : 0));
    return tm_read_part(&from, size);
}

static bool put_array(struct tm_field_decoder *decoder, struct tm_cursor *in, const struct tm_field *field,
                      struct scope scope)
{
    if (!field->children.count)
        return false;
    uint64_t count = field->length;
    struct tm_cursor part;
    switch (field->length_kind) {
    case TM_LENGTH_FIXED:
        break;
    case TM_LENGTH_COUNTED:
        count = tm_read_u16(in);
        break;
    case TM_LENGTH_IN_FIELD:
        if (field->length >= decoder->numbers.count - scope.first)
            return false;
        count = decoder->numbers.at[scope.first + field->length];
        break;
    case TM_LENGTH_SIZED:
        part = tm_read_part(in, tm_read_u16(in));
        return put_elements(decoder, &part, field->children.at, NULL, scope);
    case TM_LENGTH_RELATIVE:
    case TM_LENGTH_ABSOLUTE:
        part = locate(decoder, in, field->length_kind == TM_LENGTH_RELATIVE);
        decoder->located = TM_MAX(decoder->located, part.failed ? 0 : part.end_offset);
        return put_elements(decoder, &part, field->children.at, NULL, scope);
    }
    return put_elements(decoder, in, field->children.at, &count, scope);
}

static bool put_value(struct tm_field_decoder *decoder, struct tm_cursor *in, const struct tm_field *field,
                      struct scope scope, uint64_t *number)
{
    decoder->string.size = 0;
    if (!may_go_on(decoder, scope))
        return false;
    bool known = true;
    if (field->type == TM_FIELD_STRUCT)
        known = put_struct(decoder, in, field->children, scope.depth);
    else if (field->type == TM_FIELD_ARRAY)
        known = put_array(decoder, in, field, scope);
    else if (read_string(&decoder->string, in, field->type, decoder->pointer_size, number))
        tm_put_json(&decoder->out, tm_text_string(&decoder->string));
    else
        known = put_bare(&decoder->out, in, field->type, number);
    return known && !in->failed;
}

static struct offsets begin_field(struct tm_field_decoder *decoder, const char *name)
{
    size_t start = decoder->out.size;
    tm_put_bytes(&decoder->out, name, strlen(name) + 1);
    return (struct offsets){start, decoder->out.size, decoder->out.size};
}

static void end_field(struct tm_field_decoder *decoder, struct offsets offsets)
{
    tm_put_char(&decoder->out, '\0');
    if (decoder->string.size && decoder->out.data[offsets.json] == '"') {
        offsets.text = decoder->out.size;
        tm_put_bytes(&decoder->out, tm_text_string(&decoder->string), decoder->string.size + 1);
    } else if (strcmp(decoder->out.data + offsets.json, "\"\"") == 0) {
        offsets.text = decoder->out.size - 1;
    }
    TM_PUSH(decoder->pool, &decoder->offsets, offsets);
}

/* EventSource.Write wraps its fields in a struct without a name, whose members are taken as the event's own. */
static bool add_fields(struct tm_field_decoder *decoder, struct tm_cursor *in, struct tm_fields schema, unsigned depth)
{
    struct scope scope = {depth, decoder->numbers.count};
    for (size_t i = 0; i < schema.count; i++) {
        const struct tm_field *field = &schema.at[i];
        uint64_t number = 0;
        if (field->type == TM_FIELD_STRUCT && !*field->name) {
            if (!may_go_on(decoder, scope) || !add_fields(decoder, in, field->children, depth + 1))
                return false;
        } else {
            struct tm_cursor ahead = *in;
            struct offsets offsets = begin_field(decoder, field->name);
            if (!put_value(decoder, &ahead, field, scope, &number))
                return false;
            end_field(decoder, offsets);
            *in = ahead;
        }
        TM_PUSH(decoder->pool, &decoder->numbers, number);
    }
    decoder->numbers.count = scope.first;
    return true;
}

const tm_decoded_fields *tm_decode_fields(struct tm_field_decoder *decoder, struct tm_fields schema,
                                          struct tm_span payload, unsigned pointer_size)
{
    decoder->out.size = decoder->offsets.count = decoder->numbers.count = decoder->fields.count = 0;
    decoder->steps = decoder->located = 0;
    decoder->budget = BASE_BUDGET + BUDGET_PER_BYTE * payload.size;
    decoder->payload = payload;
    decoder->pointer_size = pointer_size;
    struct tm_cursor in = tm_cursor_over(payload, 0);
    if (add_fields(decoder, &in, schema, 0) && decoder->located > tm_offset(&in))
        tm_skip(&in, decoder->located - tm_offset(&in));
    if (tm_left(&in)) {
        struct offsets offsets = begin_field(decoder, TM_REST_FIELD);
        decoder->string.size = 0;
        tm_put_hex(&decoder->string, tm_read_rest(&in));
        tm_put_json(&decoder->out, tm_text_string(&decoder->string));
        end_field(decoder, offsets);
    }
    const char *strings = decoder->out.data;
    TM_EACH(const struct offsets, at, &decoder->offsets)
        TM_PUSH(decoder->pool, &decoder->fields,
                (struct tm_decoded_field){strings + at->name, strings + at->json, strings + at->text});
    return &decoder->fields;
}

void tm_put_fields_json(struct tm_text *out, const tm_decoded_fields *fields)
{
    tm_put_char(out, '{');
    TM_EACH(const struct tm_decoded_field, field, fields) {
        tm_put(out, field > fields->at ? "," : "");
        tm_put_json(out, field->name);
        tm_put_char(out, ':');
        tm_put(out, field->json);
    }
    tm_put_char(out, '}');
}
