#include "event/request_events.h"

#include "base/text.h"
#include "event/catalog.h"
#include "event/recorder.h"

#define SPAN_PROVIDER "Microsoft-Diagnostics-DiagnosticSource"

/* The pairs of the system and of .NET's own libraries are not what a program serves. */
static bool is_platform(const char *provider)
{
    static const char *const prefixes[] = {"System.",
                                           "Microsoft-System-",
                                           "Microsoft-Windows-",
                                           "Microsoft-DotNET",
                                           "Microsoft-AspNetCore-",
                                           "Microsoft.AspNetCore.",
                                           "Private.Internal",
                                           "Microsoft-Extensions-",
                                           "Microsoft-Diagnostics-",
                                           TM_KERNEL_PROVIDER,
                                           TM_PROFILER_PROVIDER,
                                           TM_IMAGE_ID_PROVIDER,
                                           "Universal.",
                                           "PerfView"};
    for (size_t i = 0; i < TM_COUNT(prefixes); i++)
        if (tm_starts_with(provider, prefixes[i]))
            return true;
    return false;
}

static bool has_stem(const struct tm_event_type *type, size_t stem, const char *provider, const char *name)
{
    return strcmp(type->provider, provider) == 0 && stem == strlen(name) && tm_starts_with(type->name, name);
}

static enum tm_request_source source_of(const struct tm_event_type *type, size_t stem)
{
    if (has_stem(type, stem, "Microsoft.AspNetCore.Hosting", "Request") ||
        has_stem(type, stem, "Microsoft-AspNetCore-Hosting", "Request"))
        return TM_SOURCE_HOSTING;
    if (has_stem(type, stem, "Microsoft-AspNetCore-Server-Kestrel", "Request"))
        return TM_SOURCE_KESTREL;
    if (has_stem(type, stem, SPAN_PROVIDER, "Activity"))
        return TM_SOURCE_SPAN;
    if (has_stem(type, stem, TM_BENCHMARK_PROVIDER, "Benchmark"))
        return TM_SOURCE_NONE; /* it would hide the iterations, which are all inside it */
    return is_platform(type->provider) ? TM_SOURCE_NONE : TM_SOURCE_PAIR;
}

static bool tells_activity(const struct tm_event_type *type)
{
    bool is_from_outside =
        strcmp(type->provider, TM_KERNEL_PROVIDER) == 0 || strcmp(type->provider, TM_IMAGE_ID_PROVIDER) == 0 ||
        strcmp(type->provider, TM_RECORDER_PROVIDER) == 0 || tm_starts_with(type->provider, "Universal.");
    return !is_from_outside && !type->rundown && type->kind != TM_EVENT_THREAD_SAMPLE;
}

struct tm_request_role tm_request_role_of(const struct tm_event_type *type)
{
    struct tm_request_role role = {
        .is_start = tm_ends_with(type->name, "Start"),
        .is_log_message = tm_event_matches(type, "Microsoft-Extensions-Logging/FormattedMessage"),
        .leaves_activity = tm_event_matches(type, "System.Threading.Tasks.TplEventSource/TaskWaitContinuationComplete"),
        .tells_upgrade = tm_event_matches(type, SPAN_PROVIDER "/Event"),
        .is_programs = !is_platform(type->provider),
        .tells_activity = tells_activity(type),
    };
    if (!role.is_start && !tm_ends_with(type->name, "Stop"))
        return role;
    role.stem = strlen(type->name) - strlen(role.is_start ? "Start" : "Stop");
    if (role.stem && type->name[role.stem - 1] == '/')
        role.stem--;
    role.source = source_of(type, role.stem);
    return role;
}

bool tm_http_start_parse(const struct tm_event *event, enum tm_request_source source, struct tm_http_start *start)
{
    struct tm_cursor in = tm_payload(event);
    if (source == TM_SOURCE_HOSTING) {
        start->method = tm_read_utf16z(&in);
        start->path = tm_read_utf16z(&in);
        return !in.failed;
    }
    tm_read_utf16z(&in); /* the connection */
    tm_read_utf16z(&in); /* the request's id */
    tm_read_utf16z(&in); /* the version of HTTP */
    start->path = tm_read_utf16z(&in);
    start->method = tm_read_utf16z(&in);
    return !in.failed;
}

static bool utf16_contains(struct tm_span utf16, const char *ascii)
{
    for (size_t at = 0; at + 2 * strlen(ascii) <= utf16.size; at += 2)
        if (tm_utf16_starts_with((struct tm_span){utf16.data + at, utf16.size - at}, ascii))
            return true;
    return false;
}

static enum tm_span_role role_of_span(const struct tm_span_event *span, struct tm_span kind)
{
    if (tm_utf16_starts_with(span->name, "System.Net.") || tm_utf16_starts_with(span->name, "Experimental.System."))
        return TM_SPAN_NETWORK;
    if (tm_utf16_equals(span->name, "Microsoft.AspNetCore.Hosting.HttpRequestIn"))
        return TM_SPAN_HTTP;
    if (tm_utf16_equals(span->source, "Microsoft.AspNetCore.SignalR.Server"))
        return TM_SPAN_HUB_CALL;
    if (tm_utf16_equals(kind, "Server") || tm_utf16_equals(kind, "Consumer"))
        return TM_SPAN_SERVES;
    if (tm_utf16_equals(kind, "Client") || tm_utf16_equals(kind, "Producer"))
        return TM_SPAN_CALLS;
    bool looks_like_call = !kind.size && (tm_utf16_equals(span->source, "Microsoft.AspNetCore.SignalR.Client") ||
                                          utf16_contains(span->tags, "db.system"));
    return looks_like_call ? TM_SPAN_CALLS : TM_SPAN_INTERNAL;
}

bool tm_span_event_parse(const struct tm_event *event, struct tm_span_event *span)
{
    static const char no_id[] = "0000000000000000";
    struct tm_cursor in = tm_payload(event);
    *span = (struct tm_span_event){0};
    span->source = tm_read_utf16z(&in);
    span->name = tm_read_utf16z(&in);
    if (in.failed)
        return false;
    struct tm_span kind = {0}, parent = {0};
    for (unsigned left = tm_read_u16(&in); left && !in.failed; left--) {
        struct tm_span key = tm_read_utf16z(&in), value = tm_read_utf16z(&in);
        if (tm_utf16_equals(key, "SpanId") && !tm_utf16_equals(value, no_id))
            span->id = value;
        else if (tm_utf16_equals(key, "ParentSpanId"))
            parent = value;
        else if (tm_utf16_equals(key, "DisplayName"))
            span->display_name = value;
        else if (tm_utf16_equals(key, "TagObjects"))
            span->tags = value;
        else if (tm_utf16_equals(key, "Kind"))
            kind = value;
    }
    span->role = role_of_span(span, kind);
    span->is_root = span->id.size && tm_utf16_equals(parent, no_id);
    span->has_parent = parent.size && !tm_utf16_equals(parent, no_id);
    return true;
}

enum tm_upgrade tm_upgrade_of(const struct tm_event *event)
{
    struct tm_cursor in = tm_payload(event);
    tm_read_utf16z(&in); /* the listener */
    tm_read_utf16z(&in); /* the event's name */
    for (unsigned left = tm_read_u16(&in); left && !in.failed; left--) {
        struct tm_span key = tm_read_utf16z(&in);
        bool is_true = tm_utf16_equals(tm_read_utf16z(&in), "True");
        if (tm_utf16_equals(key, "IsUpgradableRequest") && is_true)
            return TM_UPGRADE_OFFERED;
        if (tm_utf16_equals(key, "IsUpgraded"))
            return is_true ? TM_UPGRADE_MADE : TM_UPGRADE_NOT_MADE;
    }
    return TM_UPGRADE_NONE;
}

struct tm_span tm_routing_message(const struct tm_event *event)
{
    struct tm_cursor in = tm_payload(event);
    tm_skip(&in, 2 * sizeof(uint32_t)); /* the level and the factory */
    if (!tm_utf16_starts_with(tm_read_utf16z(&in), "Microsoft.AspNetCore.Routing."))
        return (struct tm_span){0};
    tm_skip(&in, sizeof(uint32_t)); /* the message's number */
    tm_read_utf16z(&in);            /* and its name */
    struct tm_span message = tm_read_utf16z(&in);
    return in.failed ? (struct tm_span){0} : message;
}
