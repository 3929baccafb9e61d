#include "decode/perf/tracepoints.h"

#include <stdlib.h>

#include "decode/perf/record.h"

enum { LONGEST_LINE = 256, MOST_FIELDS = 128, LONGEST_TEXT = 4096 };

enum field_form {
    FORM_UNSIGNED,
    FORM_SIGNED,
    FORM_POINTER,
    FORM_TEXT,
    FORM_TEXT_ELSEWHERE, /* 16 bits each of an offset and a size */
};

struct field {
    const char *name;
    enum field_form form;
    uint64_t offset, size;
};

struct tm_perf_tracepoint {
    TM_VEC(struct field) fields;
    uint64_t next_thread_offset; /* 0 if it has no such field */
};

struct row {
    uint64_t id;
    struct tm_perf_tracepoint *tracepoint;
};

struct tm_table tm_perf_tracepoints_make(struct tm_pool *pool)
{
    return tm_table_make(pool, sizeof(uint64_t), sizeof(struct row));
}

static uint64_t number_after(const char *line, const char *label)
{
    const char *found = strstr(line, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* False for arrays of other things than characters, which are not shown. */
static bool find_form(const char *declaration, bool is_signed, struct field *field)
{
    if (strchr(declaration, '[')) {
        field->form = strstr(declaration, "__data_loc") ? FORM_TEXT_ELSEWHERE : FORM_TEXT;
        return strstr(declaration, "char") && !strstr(declaration, "unsigned") && !strstr(declaration, "__rel_loc");
    }
    if (strchr(declaration, '*'))
        field->form = FORM_POINTER;
    else
        field->form = is_signed ? FORM_SIGNED : FORM_UNSIGNED;
    return field->size && field->size <= sizeof(uint64_t);
}

/* `line` is like "\tfield:char prev_comm[16];\toffset:8;\tsize:16;\tsigned:0;". */
static void add_field(struct tm_pool *pool, struct tm_perf_tracepoint *tracepoint, char *line)
{
    struct field field = {.offset = number_after(line, "\toffset:"), .size = number_after(line, "\tsize:")};
    bool is_signed = number_after(line, "\tsigned:");
    line[strcspn(line, ";")] = '\0';
    const char *space = strrchr(line, ' ');
    if (!space || tm_starts_with(space + 1, "common_") || !find_form(line, is_signed, &field))
        return;
    field.name = tm_copy(pool, space + 1, strcspn(space + 1, "["));
    if (strcmp(field.name, "next_pid") == 0)
        tracepoint->next_thread_offset = field.offset;
    if (tracepoint->fields.count < MOST_FIELDS)
        TM_PUSH(pool, &tracepoint->fields, field);
}

/* The files lie between binary sizes and names, but the lines that matter here never start or end one. */
void tm_perf_tracepoints_add(struct tm_table *tracepoints, struct tm_span data)
{
    struct tm_perf_tracepoint *current = NULL;
    struct tm_cursor in = tm_cursor_over(data, 0);
    for (const uint8_t *end; (end = memchr(in.at, '\n', tm_left(&in)));) {
        struct tm_span bytes = tm_read_span(&in, (size_t)(end - in.at) + 1);
        char line[LONGEST_LINE] = "";
        memcpy(line, bytes.data, TM_MIN(bytes.size, sizeof line - 1));
        if (tm_starts_with(line, "ID: ")) {
            uint64_t id = number_after(line, "ID: ");
            current = TM_NEW(tracepoints->pool, struct tm_perf_tracepoint);
            struct row *row = tm_table_put(tracepoints, &id);
            row->tracepoint = current;
        } else if (current && tm_starts_with(line, "\tfield:")) {
            add_field(tracepoints->pool, current, line);
        }
    }
}

const struct tm_perf_tracepoint *tm_perf_tracepoint_find(const struct tm_table *tracepoints, uint64_t id)
{
    const struct row *row = tm_table_find(tracepoints, &id);
    return row ? row->tracepoint : NULL;
}

static void put_text(struct tm_text *out, struct tm_span bytes)
{
    bytes.size = TM_MIN(bytes.size, LONGEST_TEXT);
    tm_put_utf8(out, tm_perf_text(bytes));
}

static void put_value(struct tm_text *out, const struct field *field, struct tm_span bytes, struct tm_span raw)
{
    uint64_t number = 0;
    memcpy(&number, bytes.data, TM_MIN(bytes.size, sizeof number));
    if (field->form == FORM_TEXT) {
        put_text(out, bytes);
    } else if (field->form == FORM_TEXT_ELSEWHERE) {
        struct tm_cursor in = tm_cursor_at(raw, (uint16_t)number);
        put_text(out, tm_read_span(&in, (uint16_t)(number >> 16)));
    } else if (field->form == FORM_SIGNED) {
        uint64_t sign = UINT64_C(1) << (8 * bytes.size - 1);
        tm_put_int(out, (int64_t)((number ^ sign) - sign));
    } else if (field->form == FORM_POINTER || number > INT64_MAX) {
        tm_putf(out, "0x%llx", (unsigned long long)number);
    } else {
        tm_put_int(out, (int64_t)number);
    }
}

void tm_perf_tracepoint_put(struct tm_text *out, const struct tm_perf_tracepoint *tracepoint, struct tm_span raw)
{
    TM_EACH(const struct field, field, &tracepoint->fields) {
        struct tm_cursor in = tm_cursor_at(raw, field->offset);
        struct tm_span bytes = tm_read_span(&in, field->size);
        if (!bytes.size || out->size > LONGEST_TEXT)
            continue;
        if (out->size)
            tm_put_char(out, ' ');
        tm_put_utf8(out, tm_span_of(field->name));
        tm_put_char(out, '=');
        put_value(out, field, bytes, raw);
    }
}

bool tm_perf_tracepoint_next_thread(const struct tm_perf_tracepoint *tracepoint, struct tm_span raw, uint32_t *tid)
{
    struct tm_cursor in = tm_cursor_at(raw, tracepoint->next_thread_offset);
    *tid = tm_read_u32(&in);
    return tracepoint->next_thread_offset && !in.failed;
}
