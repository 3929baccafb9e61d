/* route_field.h: finds the value of the tag or field that --route-by names. */
#pragma once

#include "base/table.h"
#include "event/event.h"
#include "event/fields.h"
#include "event/request_events.h"

struct tm_route_field {
    const char *name; /* NULL without --route-by */
    struct tm_field_decoder *decoder;
    struct tm_text tags, value;
    struct tm_interner others; /* the first names that events had instead, for a message */
};

struct tm_route_field tm_route_field_make(struct tm_pool *pool, const char *name);
/* These give NULL if there is no such tag or field. The value holds until the next call. */
const char *tm_route_field_of_span(struct tm_route_field *field, const struct tm_span_event *span);
const char *tm_route_field_of_event(struct tm_route_field *field, const struct tm_event *event);
/* The names in `others`, separated by commas. */
const char *tm_route_field_others(const struct tm_route_field *field);
