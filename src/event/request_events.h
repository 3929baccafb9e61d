/* request_events.h: the events that start, stop and name requests. Text in payloads is UTF-16. */
#pragma once

#include "event/event.h"

#define TM_BENCHMARK_PROVIDER "BenchmarkDotNet.EngineEventSource"

enum tm_request_source {
    TM_SOURCE_NONE,
    TM_SOURCE_HOSTING, /* ASP.NET Core */
    TM_SOURCE_KESTREL, /* its server, which tells of the same requests again */
    TM_SOURCE_SPAN,    /* System.Diagnostics.Activity */
    TM_SOURCE_PAIR,    /* any other EventSource's NameStart and NameStop */
};

struct tm_request_role {
    enum tm_request_source source; /* if it is a start or a stop */
    bool is_start;
    size_t stem;          /* the length of its name without Start or Stop */
    bool is_log_message;  /* from ILogger */
    bool leaves_activity; /* after it, the thread no longer works for the event's activity */
    bool tells_activity;  /* its activity id is that of its thread, which is not so for samples */
};

struct tm_request_role tm_request_role_of(const struct tm_event_type *type);

struct tm_http_start {
    struct tm_span method, path;
};
bool tm_http_start_parse(const struct tm_event *event, enum tm_request_source source, struct tm_http_start *start);

struct tm_span_event {
    struct tm_span source, name, id; /* the id is empty if the recording left it out */
};
bool tm_span_event_parse(const struct tm_event *event, struct tm_span_event *span);

/* The message, if it is from ASP.NET Core's routing. Otherwise it is empty. */
struct tm_span tm_routing_message(const struct tm_event *event);
