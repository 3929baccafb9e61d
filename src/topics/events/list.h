/* list.h: lists events as rows, from a file or a running process. A list can be larger than memory, so it has no
 * answer and no row among the topics: it is printed while the pass runs. */
#pragma once

#include "io/sink.h"
#include "profiles/trace.h"
#include "table/format.h"

struct tm_event_choice {
    tm_strings matches; /* none for every event */
    bool stacks;
};

struct tm_event_list_options {
    struct tm_event_choice choice;
    struct tm_sink *sink;
    enum tm_table_format format;
    bool source_names;
    bool live; /* each row is flushed */
};

/* Sets up `read`, so that its pass prints the rows. Those that need names (stacks, or a filter by name) wait for
 * tm_events_end. */
struct tm_event_printer *tm_events_begin(struct tm_pool *pool, struct tm_event_list_options options,
                                         struct tm_read_options *read);
/* Fails, and names the providers, unless an event of the pass matched the choice, which must have a pattern. */
bool tm_events_check_match(const struct tm_event_printer *printer, const struct tm_trace *trace,
                           struct tm_error *error);
/* Prints the rows that waited. It does not commit the sink. */
bool tm_events_end(struct tm_event_printer *printer, struct tm_trace *trace, struct tm_error *error);
