/* request_boundaries.c: finds where requests start and stop, and which one each thread is working for.
 *
 * They are ASP.NET Core's. Beside those, a span or an EventSource's pair is one unless it is a step of another. */
#include <inttypes.h>

#include "event/request_events.h"
#include "event/tasks.h"
#include "names/route_name.h"
#include "normalize/collect/request_nesting.h"
#include "normalize/collect/route_field.h"
#include "normalize/session/async_tasks.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"
#include "normalize/session/request_tracker.h"

enum { LONGEST_TEXT = 2048 }; /* UTF-16 units of a method, path or name */
enum { HTTP_KIND = 1, STEP_COUNTERS = 1024 };

struct known_type {
    const struct tm_event_type *type;
    struct tm_request_role role;
    enum tm_task_step step;
};

/* Tasks are numbered in order, so a table by the low bits loses only an await that thousands of others outlast. */
enum { AWAIT_SLOTS = 1 << 14 };

struct await {
    uint32_t task;
    uint32_t waiters;
    struct tm_request_ref request; /* none if several wait for the task */
};

struct state {
    struct tm_request_tracker *tracker;
    struct tm_table types;
    bool has_hosting;
    bool has_work;   /* a request has begun that is no call */
    bool has_values; /* of the field of --route-by */
    struct tm_route_field field;
    struct tm_text method, path, name;
    uint32_t open_steps[STEP_COUNTERS]; /* pairs that are only part of a request, by their operation */
    int64_t early_http_spans; /* open at the start; they count only if no other events tell of HTTP requests */
    struct await *awaits;     /* AWAIT_SLOTS of them, once there is one */
    int64_t stops, guessed_stops;
    int64_t offers, declined_offers; /* of an upgrade */
};

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    state->tracker = tm_request_tracker_of(session);
    state->types = tm_table_make(session->pool, sizeof(void *), sizeof(struct known_type));
    state->method.pool = state->path.pool = state->name.pool = session->pool;
    state->field = tm_route_field_make(session->pool, session->options.route_field);
    session->summary.requests->is_filtered = session->options.request_filters.count > 0;
}

static enum tm_interest interest(struct tm_session *session, void *context, const struct tm_event_type *type)
{
    struct state *state = context;
    struct tm_request_role role = tm_request_role_of(type);
    state->has_hosting |= role.source == TM_SOURCE_HOSTING;
    bool may_have_field = role.is_programs && state->field.name;
    enum tm_task_step step = tm_task_step_of(type);
    bool is_of_await = step == TM_TASK_WAIT_BEGIN || step == TM_TASK_WAIT_END;
    if (role.source || role.is_log_message || role.leaves_activity || role.tells_upgrade || may_have_field ||
        is_of_await)
        *(struct known_type *)tm_table_put(&state->types, &type) = (struct known_type){type, role, step};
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
    if (!request && current && (!current->is_key_on_events || current->outlasts_activity))
        request = current;
    tm_tracker_enter(state->tracker, thread, request, leaves ? event : NULL);
}

/* The end of an await is logged before its method's activity is restored, and after a timer it has none. The method
 * may then compute without another event, so the thread goes to the request that began the await. */
static void follow_await(struct tm_session *session, struct state *state, struct tm_thread_id thread,
                         const struct tm_event *event, enum tm_task_step step)
{
    struct tm_task_event task;
    if (!tm_task_event_parse(event, step, &task))
        return;
    if (!state->awaits)
        state->awaits = TM_ARRAY(session->pool, struct await, AWAIT_SLOTS);
    struct await *await = &state->awaits[(task.task + event->pid) % AWAIT_SLOTS];
    bool is_awaited = await->task == task.task && await->waiters;
    if (step == TM_TASK_WAIT_BEGIN && is_awaited) {
        *await = (struct await){.task = task.task, .waiters = await->waiters + 1};
    } else if (step == TM_TASK_WAIT_BEGIN) {
        struct tm_request_ref current = tm_request_refer(tm_tracker_current(state->tracker, thread));
        *await = (struct await){.task = task.task, .waiters = 1, .request = current};
    } else if (is_awaited) {
        await->waiters--;
        struct tm_tracked_request *request = tm_request_resolve(await->request);
        struct tm_process_id process = tm_summary_thread(&session->summary, thread)->process;
        if (request && request->is_key_on_events && request->open.process.index == process.index)
            tm_tracker_enter(state->tracker, thread, request, NULL);
    }
}

static void take_message(struct state *state, struct tm_thread_id thread, const struct tm_event *event)
{
    struct tm_tracked_request *request = tm_tracker_current(state->tracker, thread);
    if (!request || !request->is_http || request->has_endpoint)
        return;
    state->path.size = 0;
    enum tm_routing_news news = tm_put_template(&state->path, set_text(&state->method, tm_routing_message(event)));
    if (state->path.size && (news == TM_ROUTING_CHOSEN || !request->template.size)) {
        request->template.size = 0;
        tm_put(&request->template, tm_text_string(&state->path));
    }
    request->has_endpoint = news == TM_ROUTING_CHOSEN;
    if (request->has_endpoint && !state->field.name)
        tm_tracker_assign_route(state->tracker, request);
}

static void take_upgrade(struct state *state, struct tm_thread_id thread, const struct tm_event *event)
{
    struct tm_tracked_request *request = tm_tracker_current(state->tracker, thread);
    if (!request || !request->is_http)
        return;
    enum tm_upgrade upgrade = tm_upgrade_of(event);
    request->offers_upgrade |= upgrade == TM_UPGRADE_OFFERED;
    request->is_connection |= upgrade == TM_UPGRADE_MADE;
    state->offers += upgrade == TM_UPGRADE_OFFERED;
    state->declined_offers += upgrade == TM_UPGRADE_NOT_MADE && request->offers_upgrade;
}

static bool describe_http(struct tm_session *session, struct state *state, const struct tm_event *event,
                          struct tm_request_role role, struct tm_request_opening *request)
{
    if (role.source == TM_SOURCE_KESTREL && state->has_hosting)
        return false;
    session->summary.requests->is_http = true;
    request->kind = request->operation = HTTP_KIND;
    request->value = tm_route_field_of_event(&state->field, event);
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
    request->name = set_text(&state->name, span.name);
    request->path = set_text(&state->path, span.display_name.size ? span.display_name : span.name);
    request->value = tm_route_field_of_span(&state->field, &span);
    request->span_role = span.role;
    request->is_root_span = span.is_root;
    request->kind = request->operation = tm_stable_hash(span.name.data, span.name.size);
    if (span.role == TM_SPAN_CALLS)
        request->doubt = TM_DOUBT_CALL;
    else if (span.role == TM_SPAN_INTERNAL && !span.is_root)
        request->doubt = TM_DOUBT_STEP;
    request->has_span_id = span.id.size > 0;
    if (!request->has_span_id)
        return true;
    struct tm_wide_hash hash = tm_wide_hash(span.id.data, span.id.size);
    request->kind = hash.low ^ event->pid;
    if (!request->key.length) {
        memcpy(request->key.bytes, &hash, sizeof request->key.bytes);
        request->key.length = TM_WHOLE_ACTIVITY_ID;
    }
    return true;
}

static void describe_pair(struct state *state, const struct tm_event *event, struct tm_request_role role,
                          struct tm_request_opening *request)
{
    state->path.size = 0;
    tm_putf(&state->path, "%s%s%.*s", event->type->provider, role.stem ? "/" : "", (int)role.stem, event->type->name);
    request->path = tm_text_string(&state->path);
    request->value = tm_route_field_of_event(&state->field, event);
    request->kind = request->operation = tm_stable_hash(state->path.data, state->path.size);
    request->doubt = TM_DOUBT_STEP;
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
    if (role.source == TM_SOURCE_SPAN)
        return describe_span(session, state, event, request);
    describe_pair(state, event, role, request);
    return true;
}

/* Whether it is no request, wherever it starts. */
static bool is_never_request(const struct tm_session *session, const struct state *state,
                             const struct tm_request_opening *request)
{
    const struct tm_requests *requests = session->summary.requests;
    if (request->span_role == TM_SPAN_HTTP)
        return requests->is_http;
    if (request->span_role == TM_SPAN_CALLS)
        return state->has_work && !requests->is_filtered;
    return request->span_role == TM_SPAN_NETWORK;
}

/* `outer` may be NULL. */
static void take_step(struct tm_tracked_request *outer, int64_t time, const struct tm_request_opening *step)
{
    if (!outer)
        return;
    bool is_its_own_span = outer->is_http && step->span_role == TM_SPAN_HTTP;
    outer->has_span |= is_its_own_span;
    outer->last_step = time;
    tm_tracker_give_value(outer, step->value, is_its_own_span ? TM_VALUE_OF_ITS_OWN : TM_VALUE_OF_A_STEP);
}

static void take_start(struct tm_session *session, struct state *state, struct tm_thread_id thread, int64_t time,
                       const struct tm_request_opening *request)
{
    struct tm_route_table *routes = tm_tracker_routes(state->tracker);
    struct tm_tracked_request *outer = tm_tracker_current(state->tracker, thread);
    session->summary.requests->has_activity_ids |= request->is_key_on_events;
    if (is_never_request(session, state, request) || (outer && tm_is_step_of(routes, outer, request))) {
        state->open_steps[request->operation % STEP_COUNTERS]++;
        take_step(outer, time, request);
        if (outer && request->doubt == TM_DOUBT_STEP && (request->name || outer->is_http))
            tm_route_table_note_step(routes, request->name ? request->name : request->path);
        return;
    }
    if (outer) {
        outer->last_step = time;
        outer->is_connection |= outer->is_http && request->span_role == TM_SPAN_HUB_CALL;
    }
    state->has_work |= request->span_role != TM_SPAN_CALLS;
    tm_tracker_begin(state->tracker, thread, time, request);
    if (session->async_tasks)
        tm_async_tasks_note_start(session->async_tasks, thread);
}

/* The start of what this stops is not in the trace. */
static void count_open_at_start(struct tm_session *session, struct state *state, const struct tm_request_opening *stop)
{
    bool may_be_step = stop->doubt == TM_DOUBT_STEP && session->summary.requests->is_http;
    if (stop->span_role == TM_SPAN_HTTP)
        state->early_http_spans++;
    else if (!may_be_step && stop->span_role != TM_SPAN_CALLS && stop->span_role != TM_SPAN_NETWORK)
        session->summary.requests->open_at_start++;
}

/* EventSource stops the innermost activity of the present context. Npgsql begins its span in a method that returns
 * before the span stops, so that stop ends the activity of the span around it. */
static void note_taken_activity(struct tm_tracked_request *around, const struct tm_request_opening *stop)
{
    if (around && !around->is_http && stop->has_span_id && around->kind != stop->kind)
        around->outlasts_activity |= memcmp(&around->key, &stop->key, sizeof stop->key) == 0;
}

static void take_stop(struct tm_session *session, struct state *state, struct tm_thread_id thread, int64_t time,
                      const struct tm_request_opening *stop)
{
    bool is_guess = false;
    struct tm_tracked_request *request =
        stop->has_span_id ? tm_tracker_find_span(state->tracker, stop->kind)
                          : tm_tracker_pair(state->tracker, thread, stop->key, stop->kind, &is_guess);
    note_taken_activity(tm_tracker_current(state->tracker, thread), stop);
    uint32_t *open_steps = &state->open_steps[stop->operation % STEP_COUNTERS];
    if (request) {
        state->stops++;
        state->guessed_stops += is_guess;
        if (stop->name)
            tm_tracker_rename(request, stop->path);
        if (stop->span_role == TM_SPAN_CALLS) /* its tags may have told only now */
            request->doubt = TM_DOUBT_CALL;
        tm_tracker_give_value(request, stop->value, TM_VALUE_OF_ITS_OWN);
        tm_tracker_end(state->tracker, request, thread, time);
    } else if (stop->kind != HTTP_KIND && *open_steps) {
        --*open_steps;
        take_step(tm_tracker_current(state->tracker, thread), time, stop);
    } else if (time >= session->from) {
        count_open_at_start(session, state, stop);
    }
}

/* Any event of the program's own may have the field of --route-by. */
static void take_field(struct state *state, struct tm_thread_id thread, const struct tm_event *event)
{
    struct tm_tracked_request *request = tm_tracker_current(state->tracker, thread);
    const char *value = request ? tm_route_field_of_event(&state->field, event) : NULL;
    state->has_values |= value != NULL;
    if (value)
        tm_tracker_give_value(request, value, TM_VALUE_OF_A_STEP);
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
    if (known->step == TM_TASK_WAIT_BEGIN || known->step == TM_TASK_WAIT_END)
        follow_await(session, state, thread, event, known->step);
    if (known->role.is_log_message)
        take_message(state, thread, event);
    if (known->role.tells_upgrade)
        take_upgrade(state, thread, event);
    if (!known->role.source && known->role.is_programs)
        take_field(state, thread, event);
    struct tm_request_opening request;
    if (!known->role.source || !describe(session, state, event, known->role, &request))
        return;
    state->has_values |= request.value != NULL;
    if (known->role.is_start)
        take_start(session, state, thread, event->time, &request);
    else
        take_stop(session, state, thread, event->time, &request);
}

static void finish(struct tm_session *session, void *context)
{
    struct state *state = context;
    bool are_offers_meant = 2 * state->declined_offers <= state->offers;
    tm_tracker_finish(state->tracker, are_offers_meant);
    struct tm_requests *requests = session->summary.requests;
    if (!requests->is_http)
        requests->open_at_start += state->early_http_spans;
    if (state->field.name && !state->has_values)
        requests->other_fields = tm_route_field_others(&state->field);
    int64_t other_values = tm_tracker_routes(state->tracker)->other_values;
    if (other_values)
        tm_warn(session->stream.notes,
                "has more than %d values of %s, so %" PRId64 " requests are together under " TM_OTHER_VALUES
                "; give --route-by a field with fewer, or choose some with --request",
                TM_MOST_FIELD_VALUES, state->field.name, other_values);
    int64_t overflowed = tm_tracker_routes(state->tracker)->overflowed;
    if (overflowed)
        tm_warn(session->stream.notes,
                "has more than %d routes, so %" PRId64 " requests (%.1f%%) are together under " TM_OTHER_ROUTES
                "; record with route templates, or choose some with --request",
                TM_MOST_ROUTES, overflowed, tm_percent(overflowed, state->stops + requests->open_at_end));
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
