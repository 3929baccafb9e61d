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
    bool tells_upgrade;   /* for tm_upgrade_of */
    bool is_programs;     /* it is not from the system or from .NET's own libraries */
    bool tells_activity;  /* its activity id is that of its thread, which is not so for samples */
};

struct tm_request_role tm_request_role_of(const struct tm_event_type *type);

struct tm_http_start {
    struct tm_span method, path;
};
bool tm_http_start_parse(const struct tm_event *event, enum tm_request_source source, struct tm_http_start *start);

enum tm_span_role {
    TM_SPAN_INTERNAL, /* or the recording does not say */
    TM_SPAN_SERVES,   /* its kind is Server or Consumer */
    TM_SPAN_HUB_CALL, /* SignalR serves it, over a connection that is an HTTP request */
    TM_SPAN_HTTP,     /* ASP.NET Core's span around an HTTP request */
    TM_SPAN_CALLS,    /* its kind is Client or Producer */
    TM_SPAN_NETWORK,  /* of HttpClient, sockets, DNS or TLS */
};

/* What the recording left out is empty. A program may set the display name and the tags until the span stops. */
struct tm_span_event {
    struct tm_span source, name, display_name, id, tags;
    enum tm_span_role role;
    bool has_parent, is_root; /* neither, if the recording does not say */
};
bool tm_span_event_parse(const struct tm_event *event, struct tm_span_event *span);

enum tm_upgrade {
    TM_UPGRADE_NONE,
    TM_UPGRADE_OFFERED, /* the request asks for it, as a WebSocket does. Some proxies make every request do so */
    TM_UPGRADE_MADE,
    TM_UPGRADE_NOT_MADE,
};

/* What an event of ASP.NET Core's DiagnosticListener says at the start or the end of a request. */
enum tm_upgrade tm_upgrade_of(const struct tm_event *event);

/* The message, if it is from ASP.NET Core's routing. Otherwise it is empty. */
struct tm_span tm_routing_message(const struct tm_event *event);
