#include "event/call_events.h"

#include "base/text.h"

bool tm_may_tell_of_call(const struct tm_event_type *type)
{
    if (strcmp(type->provider, "Microsoft-Diagnostics-DiagnosticSource") != 0)
        return false;
    static const char *const names[] = {"ActivityStart", "ActivityStop", "Activity/Start", "Activity/Stop", "Event"};
    for (size_t i = 0; i < TM_COUNT(names); i++)
        if (strcmp(type->name, names[i]) == 0)
            return true;
    return false;
}

static enum tm_call_source source_of_span(struct tm_span source, struct tm_span name)
{
    if (tm_utf16_equals(name, "System.Net.Http.HttpRequestOut"))
        return TM_CALL_FROM_HTTP_SPAN;
    bool is_step_of_connection =
        tm_utf16_starts_with(name, "System.Net.") || tm_utf16_starts_with(name, "Experimental.System.");
    if (is_step_of_connection || tm_utf16_equals(name, "Microsoft.AspNetCore.Hosting.HttpRequestIn"))
        return TM_CALL_FROM_NOTHING;
    if (tm_utf16_equals(name, "Grpc.Net.Client.GrpcOut"))
        return TM_CALL_FROM_GRPC_SPAN;
    return tm_utf16_equals(source, "Npgsql") ? TM_CALL_FROM_NPGSQL_SPAN : TM_CALL_FROM_SPAN;
}

static bool ends_command(struct tm_span name)
{
    return tm_utf16_equals(name, TM_EF_COMMAND "Executed") || tm_utf16_equals(name, TM_EF_COMMAND "Error") ||
           tm_utf16_equals(name, TM_EF_COMMAND "Canceled");
}

static void read_arguments(struct tm_cursor *in, struct tm_call_event *call)
{
    for (unsigned left = tm_read_u16(in); left && !in->failed; left--) {
        struct tm_span key = tm_read_utf16z(in), value = tm_read_utf16z(in);
        if (tm_utf16_equals(key, "SpanId") || tm_utf16_equals(key, "CommandId"))
            call->id = value;
        else if (tm_utf16_equals(key, "DisplayName"))
            call->display_name = value;
        else if (tm_utf16_equals(key, "TagObjects"))
            call->tags = value;
        else if (tm_utf16_equals(key, "CommandText"))
            call->statement = value;
    }
}

bool tm_call_event_parse(const struct tm_event *event, struct tm_call_event *call)
{
    struct tm_cursor in = tm_payload(event);
    *call = (struct tm_call_event){0};
    struct tm_span source = tm_read_utf16z(&in);
    call->name = tm_read_utf16z(&in);
    if (in.failed)
        return false;
    if (tm_starts_with(event->type->name, "Activity")) {
        call->source = source_of_span(source, call->name);
        call->is_start = tm_ends_with(event->type->name, "Start");
    } else {
        call->is_start = tm_utf16_equals(call->name, TM_EF_COMMAND "Executing");
        if (call->is_start || ends_command(call->name))
            call->source = TM_CALL_FROM_EF_CORE;
    }
    if (call->source)
        read_arguments(&in, call);
    return true;
}
