/* call_events.h: the events of DiagnosticSource that start and stop a call: spans, and the commands of EF Core.
 * Text in payloads is UTF-16. */
#pragma once

#include "event/event.h"

#define TM_EF_COMMAND "Microsoft.EntityFrameworkCore.Database.Command.Command"

enum tm_call_source {
    TM_CALL_FROM_NOTHING, /* the event is about something else */
    TM_CALL_FROM_SPAN,
    TM_CALL_FROM_HTTP_SPAN,   /* HttpClient's span, which repeats what its own events tell */
    TM_CALL_FROM_GRPC_SPAN,   /* of the client */
    TM_CALL_FROM_NPGSQL_SPAN, /* it lasts until the last row is read */
    TM_CALL_FROM_EF_CORE,
    TM_CALL_FROM_HTTP_CLIENT, /* see tasks.h */
};

/* What the recording left out is empty. A span has most of its tags, and its display name, only when it stops. */
struct tm_call_event {
    enum tm_call_source source;
    bool is_start;
    struct tm_span id; /* of the span or the command */
    struct tm_span name, display_name;
    struct tm_span tags;      /* as `key:value, key:value` */
    struct tm_span statement; /* at the start of a command */
};

bool tm_may_tell_of_call(const struct tm_event_type *type);
/* For a type that may. False if the payload is too short. */
bool tm_call_event_parse(const struct tm_event *event, struct tm_call_event *call);
