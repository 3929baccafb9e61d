/* system.h: typed views of what an operating system says about processes, images and symbols.
 * The rules of clr.h hold here too, but text is UTF-8 unless a field says otherwise. */
#pragma once

#include "event/event.h"

struct tm_process_event {
    uint32_t pid;
    struct tm_span name;
    struct tm_span command_line; /* UTF-16 */
};
bool tm_process_event_parse(const struct tm_event *event, struct tm_process_event *out);

struct tm_mapping {
    uint64_t id, start, end, file_offset, metadata;
    struct tm_span path;
};
bool tm_mapping_parse(const struct tm_event *event, struct tm_mapping *out);

struct tm_mapping_metadata {
    uint64_t id;
    struct tm_span symbols; /* JSON */
};
bool tm_mapping_metadata_parse(const struct tm_event *event, struct tm_mapping_metadata *out);

struct tm_process_symbol {
    uint64_t mapping, start, end;
    struct tm_span name;
};
bool tm_process_symbol_parse(const struct tm_event *event, struct tm_process_symbol *out);

/* The value of a `cpu` or `cswitch` event. */
bool tm_universal_value_parse(const struct tm_event *event, int64_t *out);
