#include "normalize/collect/latency/calls.h"

#include "base/number.h"

static bool is_http(const struct tm_open_call *call)
{
    return call->source == TM_CALL_FROM_HTTP_CLIENT;
}

static bool has_activity_of(const struct tm_open_call *call, const struct tm_event *event)
{
    struct tm_activity_key prefix = tm_activity_prefix(event->activity->own, call->activity.length);
    return memcmp(&prefix, &call->activity, sizeof prefix) == 0;
}

/* A thread stays in a call that it began until it returns from the method that made it, which no event shows. The
 * activity id does, so it decides wherever it can. */
static bool is_around(const struct tm_open_call *call, const struct tm_slice *slice, const struct tm_event *event)
{
    bool has_ids = call->activity.length && event->activity && tm_activity_id_is_set(event->activity->own);
    if (has_ids && has_activity_of(call, event))
        return true;
    if (call->outlasts_activity)
        return !slice->call || slice->call <= call->serial;
    return !has_ids && call->serial == slice->call;
}

uint32_t tm_calls_around(const struct tm_account *account, const struct tm_slice *slice, const struct tm_event *event)
{
    for (size_t i = account->calls.count; i > 0; i--) {
        const struct tm_open_call *call = &account->calls.at[i - 1];
        if (!is_http(call) && is_around(call, slice, event))
            return call->serial;
    }
    return 0;
}

void tm_calls_take_wake(struct tm_account *account, uint32_t serial)
{
    struct tm_open_call *call = tm_account_call(account, serial);
    if (call && call->source == TM_CALL_FROM_NPGSQL_SPAN)
        call->outlasts_activity = true;
}

struct tm_open_call *tm_calls_find(const struct tm_account *account, uint32_t id)
{
    for (size_t i = account->calls.count; i > 0; i--)
        if (account->calls.at[i - 1].id == id)
            return &account->calls.at[i - 1];
    return NULL;
}

struct tm_open_call *tm_calls_find_from(const struct tm_account *account, enum tm_call_source source)
{
    TM_EACH(struct tm_open_call, call, &account->calls)
        if (call->source == source)
            return call;
    return NULL;
}

static void add_to(struct tm_table *table, struct tm_call_key key, struct tm_call_figures figures)
{
    struct tm_call_total *total = tm_table_put(table, &key);
    tm_add_call_figures(&total->figures, figures);
}

static void count(struct tm_account *account, const struct tm_open_call *call, int64_t time)
{
    int64_t own_time = TM_MAX(time - call->inner_time, 0);
    struct tm_call_figures figures = {.count = 1, .time = time, .longest = time, .own_time = own_time};
    if (own_time >= TM_SLOW_CALL_NS) {
        figures.slow_count = 1;
        figures.slow_time = own_time;
    }
    add_to(&account->call_totals, (struct tm_call_key){.name = call->name}, figures);
    if (call->place.index)
        add_to(&account->call_totals, (struct tm_call_key){.name = call->name, .place = call->place}, figures);
}

/* EF Core ends a command at its first row, while the driver's span goes on. That span is then the statement. */
static bool hand_over(struct tm_account *account, const struct tm_open_call *command)
{
    TM_EACH(struct tm_open_call, inner, &account->calls) {
        if (inner->outer != command->serial || !inner->is_of_driver)
            continue;
        inner->name = command->name;
        inner->place = command->place;
        inner->outer = command->outer;
        inner->outlasts_activity = true;
        return true;
    }
    return false;
}

static void release_time(struct tm_account *account, struct tm_open_call *call)
{
    TM_EACH_ROW(const struct tm_held_time, held, &call->held) {
        struct tm_latency_total total = held->total;
        total.key = held->key;
        total.key.call = call->name.text;
        tm_account_add(account, held->child, total);
    }
    if (call->held.pool)
        tm_table_deinit(&call->held);
}

static void finish(struct tm_account *account, struct tm_open_call *call, int64_t end)
{
    struct tm_open_call *outer = tm_account_call(account, call->outer);
    int64_t time = TM_MAX(tm_whole_microseconds(end) - tm_whole_microseconds(call->start), 0);
    bool is_statement = call->name.kind == TM_CALLEE_STATEMENT;
    bool is_carrying_rpc = call->name.kind == TM_CALLEE_HTTP && outer && outer->source == TM_CALL_FROM_GRPC_SPAN;
    bool is_repeated_inside = is_statement && (call->has_inner_statement || hand_over(account, call));
    if (!is_carrying_rpc && !is_repeated_inside)
        count(account, call, time);
    if (outer && !is_carrying_rpc) {
        outer->inner_time = tm_add(outer->inner_time, time);
        outer->has_inner_statement |= is_statement;
    }
    TM_EACH(struct tm_slice, slice, &account->slices) {
        if (slice->call != call->serial)
            continue;
        tm_account_charge_slice(account, slice);
        slice->call = call->outer;
    }
    release_time(account, call);
    const struct tm_open_call *last = &account->calls.at[--account->calls.count];
    memmove(call, call + 1, (size_t)(last - call) * sizeof *call);
}

/* One layer's statements never nest. The next one may start while the rows of the last are still read or awaited. */
static bool runs_beside(const struct tm_open_call *call, const struct tm_open_call *open)
{
    if (call->source == TM_CALL_FROM_EF_CORE)
        return open->source == TM_CALL_FROM_EF_CORE || open->source == TM_CALL_FROM_NPGSQL_SPAN || open->is_of_driver;
    return call->source == TM_CALL_FROM_NPGSQL_SPAN && open->source == TM_CALL_FROM_NPGSQL_SPAN;
}

void tm_calls_begin(struct tm_account *account, struct tm_slice *slice, const struct tm_event *event,
                    struct tm_open_call call)
{
    if (account->calls.count == TM_MOST_WAITS) {
        tm_warn(account->session->stream.notes,
                "a request has more than %d calls at once; the earliest are taken to have ended", TM_MOST_WAITS);
        finish(account, account->calls.at, event->time);
    }
    call.serial = ++account->last_call;
    call.start = event->time;
    call.outer = tm_calls_around(account, slice, event);
    const struct tm_open_call *outer = tm_account_call(account, call.outer);
    if (outer && runs_beside(&call, outer))
        call.outer = outer->outer;
    else if (outer && outer->source == TM_CALL_FROM_EF_CORE)
        call.is_of_driver = !is_http(&call);
    if (event->activity && call.source != TM_CALL_FROM_EF_CORE)
        call.activity = tm_activity_key_of(event->activity->own);
    TM_PUSH(account->session->pool, &account->calls, call);
    if (is_http(&call))
        return;
    tm_account_charge_slice(account, slice);
    slice->call = call.serial;
}

/* A span may stop before any logged wait ends, as when a socket resumes it. Its wait then ends here. */
static void charge_pending(struct tm_account *account, const struct tm_open_call *call)
{
    TM_EACH(const struct tm_task_wait, wait, &account->waits) {
        if (wait->call == call->serial) {
            tm_account_charge_wait(account, wait);
            return;
        }
    }
}

void tm_calls_end(struct tm_account *account, struct tm_open_call *call, const struct tm_event *event)
{
    charge_pending(account, call);
    /* EventSource stops the innermost activity of the present context. For a span that began in a method that has
     * returned, that is the activity of an outer span, whose later events then lack its id. */
    if (event->activity && call->activity.length && !is_http(call)) {
        struct tm_activity_key stopped = tm_activity_key_of(event->activity->own);
        TM_EACH(struct tm_open_call, other, &account->calls)
            other->outlasts_activity |= memcmp(&other->activity, &stopped, sizeof stopped) == 0 &&
                                        other->activity.length < call->activity.length && stopped.length;
    }
    finish(account, call, event->time);
}

/* The request is about to be logged, so it is the next in the log. */
static void log_calls(struct tm_session *session, const struct tm_call_total *calls)
{
    struct tm_latency_log *log = session->latency;
    TM_PUSH(session->pool, &log->request_calls,
            (struct tm_logged_call){.request = (uint32_t)log->requests.count,
                                    .name = calls->key.name,
                                    .count = calls->figures.count,
                                    .time = calls->figures.time,
                                    .longest = calls->figures.longest});
}

void tm_calls_close(struct tm_account *account, const struct tm_open_request *request)
{
    if (account->calls.count && !account->slices.count)
        tm_account_charge_oldest(account);
    while (account->calls.count)
        finish(account, &account->calls.at[account->calls.count - 1], request->end);
    if (!account->call_totals.count)
        return;
    TM_EACH_ROW(struct tm_call_total, part, &account->call_totals) {
        part->key.route = request->route;
        part->figures.requests = 1;
        if (!request->is_counted)
            continue;
        add_to(&account->session->latency->calls, part->key, part->figures);
        if (!part->key.place.index && account->session->options.needs & TM_NEED_EXTENTS)
            log_calls(account->session, part);
    }
    tm_table_clear(&account->call_totals);
}

void tm_calls_take_routes(struct tm_session *session)
{
    struct tm_table early = session->latency->calls;
    session->latency->calls = tm_table_make(session->pool, early.key_size, early.row_size);
    TM_EACH_ROW(struct tm_call_total, part, &early) {
        part->key.route = tm_final_route(session, part->key.route);
        if (tm_route_is_real(part->key.route))
            add_to(&session->latency->calls, part->key, part->figures);
    }
    tm_table_deinit(&early);
}
