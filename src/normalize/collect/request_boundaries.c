/* request_boundaries.c: finds where requests start and stop, and which one each thread is working for.
 *
 * They are ASP.NET Core's. Until the trace shows one of those, spans and EventSource pairs serve instead. */
#include <inttypes.h>

#include "event/request_events.h"
#include "names/route_name.h"
#include "normalize/session/async_tasks.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"
#include "normalize/session/request_tracker.h"

enum { LONGEST_TEXT = 2048 }; /* UTF-16 units of a method, path or name */
enum { HTTP_KIND = 1, STEP_COUNTERS = 1024 };

struct known_type {
    const struct tm_event_type *type;
    struct tm_request_role role;
};

struct state {
    struct tm_request_tracker *tracker;
    struct tm_table types;
    bool has_hosting;
    struct tm_text method, path;
    uint32_t open_steps[STEP_COUNTERS]; /* pairs that are only part of a request, by their kind */
    int64_t stops, guessed_stops;
};

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    state->tracker = tm_request_tracker_of(session);
    state->types = tm_table_make(session->pool, sizeof(void *), sizeof(struct known_type));
    state->method.pool = state->path.pool = session->pool;
    session->summary.requests->is_filtered = session->options.request_filters.count > 0;
}

static enum tm_interest interest(struct tm_session *session, void *context, const struct tm_event_type *type)
{
    struct state *state = context;
    struct tm_request_role role = tm_request_role_of(type);
    state->has_hosting |= role.source == TM_SOURCE_HOSTING;
    if (role.source || role.is_log_message || role.leaves_activity)
        ((struct known_type *)tm_table_put(&state->types, &type))->role = role;
    return role.tells_activity ? TM_IN_ORDER : TM_IGNORE;
}

static const char *set_text(struct tm_text *text, struct tm_span utf16)
{
    text->size = 0;
    tm_put_utf16(text, (struct tm_span){utf16.data, TM_MIN(utf16.size, 2 * (size_t)LONGEST_TEXT)});
    if (utf16.size > 2 * (size_t)LONGEST_TEXT)
        tm_put(text, "[cut]");
    return tm_text_string(text);
}

/* A thread works for the request of its last event. Where requests have no ids, it stays with the one it started. */
static void follow(struct tm_session *session, struct state *state, struct tm_thread_id thread,
                   const struct tm_event *event, bool leaves)
{
    struct tm_tracked_request *current = tm_tracker_current(state->tracker, thread), *request = NULL;
    if (!current && !event->activity)
        return;
    if (event->activity) {
        struct tm_process_id process = tm_summary_thread(&session->summary, thread)->process;
        request = tm_tracker_find(state->tracker, process, event->activity->own, current);
        if (!request && tm_activity_id_is_set(event->activity->related))
            request = tm_tracker_find(state->tracker, process, event->activity->related, current);
    }
    if (!request && current && !current->is_key_on_events)
        request = current;
    tm_tracker_enter(state->tracker, thread, request, leaves ? event : NULL);
}

static void take_message(struct state *state, struct tm_thread_id thread, const struct tm_event *event)
{
    struct tm_tracked_request *request = tm_tracker_current(state->tracker, thread);
    if (!request || request->has_route)
        return;
    state->path.size = 0;
    enum tm_routing_news news = tm_put_template(&state->path, set_text(&state->method, tm_routing_message(event)));
    if (state->path.size && (news == TM_ROUTING_CHOSEN || !request->template.size)) {
        request->template.size = 0;
        tm_put(&request->template, tm_text_string(&state->path));
    }
    request->has_endpoint = news == TM_ROUTING_CHOSEN;
    if (request->has_endpoint)
        tm_tracker_assign_route(state->tracker, request);
}

static bool describe_http(struct tm_session *session, struct state *state, const struct tm_event *event,
                          struct tm_request_role role, struct tm_request_opening *request)
{
    if (role.source == TM_SOURCE_KESTREL && state->has_hosting)
        return false;
    if (!session->summary.requests->is_http) {
        tm_tracker_start_over(state->tracker, event->time);
        session->summary.requests->is_http = true;
        state->stops = state->guessed_stops = 0;
    }
    request->kind = HTTP_KIND;
    if (!role.is_start)
        return true;
    struct tm_http_start http;
    if (!tm_session_check(session, event, tm_http_start_parse(event, role.source, &http)))
        return false;
    request->method = set_text(&state->method, http.method);
    request->path = set_text(&state->path, http.path);
    return true;
}

static bool describe_span(struct tm_session *session, struct state *state, const struct tm_event *event,
                          struct tm_request_opening *request)
{
    struct tm_span_event span;
    if (!tm_session_check(session, event, tm_span_event_parse(event, &span)))
        return false;
    request->path = set_text(&state->path, span.name);
    if (tm_starts_with(request->path, "System.Net.") || tm_starts_with(request->path, "Experimental.System."))
        return false; /* a call that the program makes */
    if (!request->key.length && span.id.size) {
        struct tm_wide_hash hash = tm_wide_hash(span.id.data, span.id.size);
        memcpy(request->key.bytes, &hash, sizeof request->key.bytes);
        request->key.length = TM_WHOLE_ACTIVITY_ID;
    }
    return true;
}

/* False if the event starts or stops nothing that serves as a request. */
static bool describe(struct tm_session *session, struct state *state, const struct tm_event *event,
                     struct tm_request_role role, struct tm_request_opening *request)
{
    *request = (struct tm_request_opening){.provider = event->type->provider};
    if (event->activity)
        request->key = tm_activity_key_of(event->activity->own);
    request->is_key_on_events = request->key.length > 0;
    request->covers_process = role.source == TM_SOURCE_PAIR && strcmp(request->provider, TM_BENCHMARK_PROVIDER) == 0;
    if (role.source == TM_SOURCE_HOSTING || role.source == TM_SOURCE_KESTREL)
        return describe_http(session, state, event, role, request);
    if (session->summary.requests->is_http)
        return false;
    if (role.source == TM_SOURCE_PAIR) {
        state->path.size = 0;
        tm_putf(&state->path, "%s%s%.*s", event->type->provider, role.stem ? "/" : "", (int)role.stem,
                event->type->name);
        request->path = tm_text_string(&state->path);
    } else if (!describe_span(session, state, event, request)) {
        return false;
    }
    request->kind = tm_stable_hash(state->path.data, state->path.size);
    return true;
}

/* A pair inside a request of the same provider is a step of that request. With --request, it is a request of its own
 * if only it is chosen, and never if it is not. */
static bool is_step(struct state *state, struct tm_thread_id thread, const struct tm_request_opening *request)
{
    const struct tm_tracked_request *outer = tm_tracker_current(state->tracker, thread);
    if (!outer || request->kind == HTTP_KIND || !tm_route_is_real(outer->open.route))
        return false;
    if (!tm_route_table_chooses(tm_tracker_routes(state->tracker), request->path))
        return true;
    bool is_inside = request->is_key_on_events && request->key.length > outer->key.length;
    return strcmp(outer->provider, request->provider) == 0 && (is_inside || outer->kind != request->kind);
}

static void take_start(struct tm_session *session, struct state *state, struct tm_thread_id thread, int64_t time,
                       const struct tm_request_opening *request)
{
    session->summary.requests->has_activity_ids |= request->is_key_on_events;
    if (is_step(state, thread, request)) {
        state->open_steps[request->kind % STEP_COUNTERS]++;
        return;
    }
    tm_tracker_begin(state->tracker, thread, time, request);
    if (session->async_tasks)
        tm_async_tasks_note_start(session->async_tasks, thread);
}

static void take_stop(struct tm_session *session, struct state *state, struct tm_thread_id thread, int64_t time,
                      const struct tm_request_opening *stop)
{
    bool is_guess;
    struct tm_tracked_request *request = tm_tracker_pair(state->tracker, thread, stop->key, stop->kind, &is_guess);
    uint32_t *open_steps = &state->open_steps[stop->kind % STEP_COUNTERS];
    if (request) {
        state->stops++;
        state->guessed_stops += is_guess;
        tm_tracker_end(state->tracker, request, thread, time);
    } else if (stop->kind != HTTP_KIND && *open_steps) {
        --*open_steps;
    } else if (time >= session->from) {
        session->summary.requests->open_at_start++;
    }
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    const struct known_type *known = tm_table_find(&state->types, &event->type);
    struct tm_thread_id thread = tm_thread_of(session, event);
    struct tm_async_step step;
    if (tm_async_step_of(session->async_batches, event, &step)) {
        tm_async_tasks_take(session->async_tasks, thread, event, step);
        return;
    }
    follow(session, state, thread, event, known && known->role.leaves_activity);
    if (!known)
        return;
    if (known->role.is_log_message)
        take_message(state, thread, event);
    struct tm_request_opening request;
    if (!known->role.source || !describe(session, state, event, known->role, &request))
        return;
    if (known->role.is_start)
        take_start(session, state, thread, event->time, &request);
    else
        take_stop(session, state, thread, event->time, &request);
}

static void finish(struct tm_session *session, void *context)
{
    struct state *state = context;
    tm_tracker_finish(state->tracker);
    int64_t overflowed = tm_tracker_routes(state->tracker)->overflowed;
    if (overflowed)
        tm_warn(session->stream.notes,
                "has more than %d routes, so %" PRId64 " requests (%.1f%%) are together under " TM_OTHER_ROUTES
                "; record with route templates, or choose some with --request",
                TM_MOST_ROUTES, overflowed,
                tm_percent(overflowed, state->stops + session->summary.requests->open_at_end));
    if (tm_percent(state->guessed_stops, state->stops) >= TM_NOTABLE_PERCENT)
        tm_warn(session->stream.notes,
                "%" PRId64 " requests (%.1f%%) overlap without an activity id, so their durations may be mixed up",
                state->guessed_stops, tm_percent(state->guessed_stops, state->stops));
}

const struct tm_collector tm_request_collector = {
    .needs = TM_NEED_REQUESTS,
    .state_size = sizeof(struct state),
    .takes_async_steps = true,
    .interest = interest,
    .start = start,
    .take = take,
    .finish = finish,
};
