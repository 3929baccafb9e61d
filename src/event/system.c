#include "event/system.h"

#include "base/number.h"

static struct tm_span read_short_string(struct tm_cursor *in)
{
    return tm_read_span(in, tm_read_u16(in));
}

bool tm_process_event_parse(const struct tm_event *event, struct tm_process_event *out)
{
    struct tm_cursor in = tm_payload(event);
    *out = (struct tm_process_event){.pid = event->pid};
    if (event->type->kind != TM_EVENT_UNIVERSAL_PROCESS_END) {
        tm_read_varint(&in); /* its id inside its namespace */
        out->name = read_short_string(&in);
    }
    return !in.failed;
}

bool tm_mapping_parse(const struct tm_event *event, struct tm_mapping *out)
{
    struct tm_cursor in = tm_payload(event);
    out->id = tm_read_varint(&in);
    out->start = tm_read_varint(&in);
    out->end = tm_read_varint(&in);
    out->file_offset = tm_read_varint(&in);
    out->path = read_short_string(&in);
    out->metadata = tm_left(&in) ? tm_read_varint(&in) : 0;
    return !in.failed;
}

bool tm_mapping_metadata_parse(const struct tm_event *event, struct tm_mapping_metadata *out)
{
    struct tm_cursor in = tm_payload(event);
    out->id = tm_read_varint(&in);
    out->symbols = read_short_string(&in);
    return !in.failed;
}

bool tm_process_symbol_parse(const struct tm_event *event, struct tm_process_symbol *out)
{
    struct tm_cursor in = tm_payload(event);
    tm_read_varint(&in);
    out->mapping = tm_read_varint(&in);
    out->start = tm_read_varint(&in);
    out->end = tm_read_varint(&in);
    out->name = read_short_string(&in);
    return !in.failed;
}

bool tm_universal_value_parse(const struct tm_event *event, int64_t *out)
{
    struct tm_cursor in = tm_payload(event);
    *out = tm_size(tm_read_varint(&in));
    return !in.failed;
}
