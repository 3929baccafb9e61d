/* latency.c: follows each open request across threads and awaits, and tells its account what it is doing. */
#include "base/text.h"
#include "event/catalog.h"
#include "event/tasks.h"
#include "normalize/collect/latency/awaited_tasks.h"
#include "normalize/collect/latency/call_names.h"
#include "normalize/collect/latency/callers.h"
#include "normalize/collect/latency/calls.h"
#include "normalize/collect/latency/hosts.h"
#include "normalize/collect/latency/places.h"
#include "normalize/collect/latency/slices.h"
#include "normalize/session/async_tasks.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

struct state {
    struct tm_session *session;
    struct tm_account_table accounts;
    struct tm_slices slices;
    struct tm_awaited_tasks awaited_tasks;
    struct tm_call_namer call_namer;
    struct tm_text host_name;
};

static void add_wait(struct state *state, tm_task_waits *waits, struct tm_task_wait wait)
{
    if (waits->count < TM_MOST_WAITS)
        TM_PUSH(state->session->pool, waits, wait);
    else
        tm_warn(state->session->stream.notes,
                "a request has more than %d waits at once; latency charges their time to the earlier ones",
                TM_MOST_WAITS);
}

static void remove_wait(tm_task_waits *waits, struct tm_task_wait *wait)
{
    const struct tm_task_wait *last = &waits->at[--waits->count];
    memmove(wait, wait + 1, (size_t)(last - wait) * sizeof *wait);
}

static struct tm_task_wait *find_wait(const tm_task_waits *waits, uint32_t task, enum tm_request_state state)
{
    TM_EACH(struct tm_task_wait, wait, waits)
        if (wait->task == task && wait->state == state && !wait->suspended)
            return wait;
    return NULL;
}

/* The end of a wait is logged before its waiter's context is restored. So the event has the activity of whatever
 * completed the task, and none after a timer. `logged` is that activity's request. */
static struct tm_account_ref waiter_of(struct state *state, struct tm_account_ref logged, struct tm_thread_id id,
                                       uint32_t task, enum tm_request_state waiting)
{
    const struct tm_account *account = tm_account_of(&state->accounts, logged);
    if (account && find_wait(&account->waits, task, waiting))
        return logged;
    struct tm_process_id process = tm_summary_thread(&state->session->summary, id)->process;
    return tm_awaited_tasks_find(&state->awaited_tasks, process, task);
}

/* The slice of a thread that logged an event of this request. If none of the events said that the thread took it up,
 * as after a read from a socket, `awaited` is the task of the method that it runs, or 0. */
static struct tm_slice *slice_for(struct state *state, struct tm_account_ref ref, struct tm_thread_id id,
                                  uint32_t awaited)
{
    struct tm_slice *slice = tm_slices_confirm(&state->slices, ref, id);
    if (slice)
        return slice;
    struct tm_account *account = tm_account_of(&state->accounts, ref);
    const struct tm_task_wait *caller = awaited ? find_wait(&account->waits, awaited, TM_REQUEST_AWAITING) : NULL;
    if (caller)
        tm_account_charge_wait(account, caller);
    else
        caller = tm_account_charge_oldest(account);
    struct tm_slice joined = {.thread = id, .seen = account->first_place};
    if (caller) {
        joined.resumed = joined.seen = caller->place;
        joined.host = caller->host;
        joined.call = caller->call;
        joined.child = caller->child;
    }
    return tm_slices_join(&state->slices, ref, joined);
}

static void block(struct state *state, struct tm_account_ref ref, struct tm_thread_id id, const struct tm_event *event)
{
    struct tm_slice *slice = tm_slices_confirm(&state->slices, ref, id);
    if (slice && !slice->blocks++)
        slice->blocked = tm_place_of_event(state->session, slice->resumed, event);
}

static void unblock(struct state *state, struct tm_thread_id id)
{
    struct tm_account *account = tm_slices_account(&state->slices, id);
    struct tm_slice *slice = account ? tm_account_slice(account, id) : NULL;
    if (slice && slice->blocks)
        slice->blocks--;
}

static void begin_wait(struct state *state, struct tm_account_ref ref, struct tm_thread_id id,
                       const struct tm_event *event, struct tm_task_wait wait)
{
    struct tm_account *account = tm_account_of(&state->accounts, ref);
    if (!account)
        return;
    struct tm_slice *slice = slice_for(state, ref, id, wait.waiter);
    wait.thread = id;
    wait.child = slice->child;
    wait.call = tm_calls_around(account, slice, event);
    wait.host = account->http_calls.count ? slice->host : 0;
    wait.place = tm_place_of_event(state->session, slice->resumed, event);
    bool has_awaited_before = wait.waiter && wait.waiter == slice->waiter;
    wait.first_place = has_awaited_before ? slice->resumed : wait.place;
    tm_awaited_tasks_add(&state->awaited_tasks, ref, wait.task);
    add_wait(state, &account->waits, wait);
    if (wait.state == TM_REQUEST_AWAITING && !slice->was_resumed)
        tm_slices_yield(&state->slices, id, event);
}

static void end_wait(struct state *state, struct tm_account_ref ref, struct tm_thread_id id, struct tm_task_wait *wait)
{
    struct tm_account *account = tm_account_of(&state->accounts, ref);
    tm_account_charge_wait(account, wait);
    tm_calls_take_wake(account, wait->call);
    if (wait->state == TM_REQUEST_AWAITING)
        tm_callers_take_wake(account, wait, id, state->accounts.now);
    struct tm_slice slice = {.thread = id,
                             .resumed = wait->first_place,
                             .seen = wait->place,
                             .waiter = wait->waiter,
                             .host = wait->host,
                             .call = wait->call,
                             .child = wait->child,
                             .since = state->accounts.now,
                             .was_resumed = true};
    remove_wait(&account->waits, wait);
    tm_slices_join(&state->slices, ref, slice);
}

/* The thread goes on with whatever waited for `task`. */
static void resume(struct state *state, struct tm_account_ref ref, struct tm_thread_id id, uint32_t task,
                   enum tm_request_state waiting)
{
    tm_slices_interrupt(&state->slices, id, task);
    ref = waiter_of(state, ref, id, task, waiting);
    struct tm_account *account = tm_account_of(&state->accounts, ref);
    struct tm_task_wait *wait = account ? find_wait(&account->waits, task, waiting) : NULL;
    if (wait)
        end_wait(state, ref, id, wait);
}

/* A task of runtime async awaits. */
static void suspend_task(struct state *state, struct tm_account_ref ref, struct tm_thread_id id,
                         const struct tm_event *event, struct tm_async_step step)
{
    struct tm_session *session = state->session;
    struct tm_account *account = tm_account_of(&state->accounts, ref);
    if (!account)
        return;
    const struct tm_slice *slice = slice_for(state, ref, id, 0);
    struct tm_place_id place = tm_place_of_step(session, event);
    if (step.kind == TM_ASYNC_CREATE)
        tm_callers_add_child(account, step.task, slice, place);
    add_wait(state, &account->waits,
             (struct tm_task_wait){.suspended = step.task,
                                   .child = step.task,
                                   .call = tm_calls_around(account, slice, event),
                                   .host = account->http_calls.count ? slice->host : 0,
                                   .state = TM_REQUEST_AWAITING,
                                   .thread = id,
                                   .place = place,
                                   .first_place = place});
    bool is_leaving_logged =
        slice->was_resumed || step.kind == TM_ASYNC_SUSPEND || tm_async_running_task(session->async_tasks, id);
    if (is_leaving_logged)
        return;
    struct tm_event last_seen = *event; /* the step's own stack is not the thread's */
    last_seen.stack = tm_place_stack(session, slice->seen);
    tm_slices_yield(&state->slices, id, &last_seen);
}

static struct tm_task_wait *find_suspension(const struct tm_account *account, uint32_t task)
{
    TM_EACH(struct tm_task_wait, wait, &account->waits)
        if (wait->suspended == task)
            return wait;
    return NULL;
}

static void resume_task(struct state *state, struct tm_account_ref ref, struct tm_thread_id id,
                        const struct tm_event *event, uint32_t task)
{
    tm_slices_interrupt(&state->slices, id, task);
    struct tm_account *account = tm_account_of(&state->accounts, ref);
    struct tm_task_wait *wait = account ? find_suspension(account, task) : NULL;
    if (!wait)
        return;
    bool has_moved_on = tm_place_stack(state->session, wait->place).index != event->stack.index;
    if (has_moved_on) { /* in steps that were lost */
        tm_account_charge_unseen(account);
        wait->first_place = wait->place = tm_place_of_step(state->session, event);
    }
    end_wait(state, ref, id, wait);
}

static void take_async_step(struct state *state, struct tm_thread_id id, const struct tm_event *event,
                            struct tm_async_step step)
{
    struct tm_account_ref ref = tm_account_table_ref(&state->accounts, tm_request_of_event(state->session, event));
    uint32_t changed = tm_async_changed_task(state->session->async_tasks, id);
    state->session->latency->has_awaits = true;
    switch (step.kind) {
    case TM_ASYNC_CREATE:
        suspend_task(state, ref, id, event, step);
        break;
    case TM_ASYNC_RESUME:
        if (changed)
            resume_task(state, ref, id, event, changed);
        break;
    case TM_ASYNC_SUSPEND:
        suspend_task(state, ref, id, event, step);
        tm_slices_end_interruption(&state->slices, id, step.task);
        break;
    case TM_ASYNC_COMPLETE: {
        tm_slices_end_interruption(&state->slices, id, changed);
        struct tm_account *account = tm_account_of(&state->accounts, ref);
        if (account)
            tm_callers_finish_child(account, changed, id, event->time);
    }
    }
}

/* The start and the stop of a call have the same activity id. */
static uint32_t call_number(const struct tm_event *event)
{
    return event->activity ? (uint32_t)tm_stable_hash(event->activity->own, sizeof event->activity->own) : 0;
}

static void begin_http_call(struct state *state, struct tm_account_ref ref, struct tm_thread_id id,
                            const struct tm_event *event, const struct tm_task_event *call)
{
    struct tm_account *account = tm_account_of(&state->accounts, ref);
    if (!account)
        return;
    struct tm_slice *slice = slice_for(state, ref, id, 0);
    slice->host = tm_host_of_call(state->session, call, &state->host_name);
    struct tm_place_id place = tm_place_of_event(state->session, slice->resumed, event);
    add_wait(state, &account->http_calls,
             (struct tm_task_wait){.task = call_number(event),
                                   .host = slice->host,
                                   .child = slice->child,
                                   .call = tm_calls_around(account, slice, event),
                                   .state = TM_REQUEST_AWAITING,
                                   .thread = id,
                                   .place = place});
    tm_calls_begin(account, slice, event,
                   (struct tm_open_call){.id = call_number(event),
                                         .source = TM_CALL_FROM_HTTP_CLIENT,
                                         .name = tm_name_http_call(&state->call_namer, slice->host),
                                         .place = place});
}

/* Where HttpClient logs its own awaits, they have ended by now and taken the time. With runtime async it may log none,
 * and then the call is the innermost wait. */
static void end_http_call(struct state *state, struct tm_account_ref ref, const struct tm_event *event)
{
    struct tm_account *account = tm_account_of(&state->accounts, ref);
    if (!account || !account->http_calls.count)
        return;
    struct tm_task_wait *call = find_wait(&account->http_calls, call_number(event), TM_REQUEST_AWAITING);
    if (call)
        tm_account_charge_wait(account, call);
    remove_wait(&account->http_calls, call ? call : account->http_calls.at);
    struct tm_open_call *open = tm_calls_find(account, call_number(event));
    if (!open)
        open = tm_calls_find_from(account, TM_CALL_FROM_HTTP_CLIENT);
    if (open)
        tm_calls_end(account, open, event);
}

/* Where a recording has no span ids, the name pairs a start with its stop. The ids of tasks lack the highest bit. */
static uint32_t call_id(const struct tm_call_event *call)
{
    struct tm_span text = call->id.size ? call->id : call->name;
    return (uint32_t)tm_stable_hash(text.data, text.size) | 1U << 31;
}

static void begin_call(struct state *state, struct tm_thread_id id, const struct tm_event *event,
                       const struct tm_call_event *call)
{
    const struct tm_open_request *request = tm_request_of_event(state->session, event);
    struct tm_account_ref ref = tm_account_table_ref(&state->accounts, request);
    struct tm_account *account = tm_account_of(&state->accounts, ref);
    if (!account || request->start == event->time)
        return;
    if (call->source == TM_CALL_FROM_HTTP_SPAN && account->http_calls.count)
        return;
    struct tm_slice *slice = slice_for(state, ref, id, 0);
    tm_awaited_tasks_add(&state->awaited_tasks, ref, call_id(call));
    tm_calls_begin(account, slice, event,
                   (struct tm_open_call){.id = call_id(call),
                                         .source = call->source,
                                         .name = tm_name_call(&state->call_namer, call),
                                         .place = tm_place_of_event(state->session, slice->resumed, event)});
}

/* A span's stop may have the activity id of an outer one, or none, so its own id tells its request. */
static void end_call(struct state *state, struct tm_thread_id id, const struct tm_event *event,
                     const struct tm_call_event *call)
{
    struct tm_account_ref ref = tm_account_table_ref(&state->accounts, tm_request_of_event(state->session, event));
    if (call->id.size) {
        struct tm_process_id process = tm_summary_thread(&state->session->summary, id)->process;
        ref = tm_awaited_tasks_find(&state->awaited_tasks, process, call_id(call));
    }
    struct tm_account *account = tm_account_of(&state->accounts, ref);
    struct tm_open_call *open = account ? tm_calls_find(account, call_id(call)) : NULL;
    if (!open)
        return;
    if (call->source != TM_CALL_FROM_EF_CORE) {
        struct tm_call_name name = tm_name_call(&state->call_namer, call);
        if (name.kind == TM_CALLEE_STATEMENT || open->name.kind != TM_CALLEE_STATEMENT)
            open->name = name;
    }
    tm_calls_end(account, open, event);
}

static void take_call_event(struct state *state, struct tm_thread_id id, const struct tm_event *event)
{
    struct tm_call_event call;
    if (!tm_call_event_parse(event, &call) || !call.source)
        return;
    if (call.is_start)
        begin_call(state, id, event, &call);
    else
        end_call(state, id, event, &call);
}

static void take_task_event(struct state *state, struct tm_thread_id id, const struct tm_event *event,
                            enum tm_task_step step)
{
    struct tm_task_event task;
    if (!tm_session_check(state->session, event, tm_task_event_parse(event, step, &task)))
        return;
    struct tm_account_ref ref = tm_account_table_ref(&state->accounts, tm_request_of_event(state->session, event));
    switch (step) {
    case TM_TASK_WAIT_BEGIN:
        state->session->latency->has_awaits = true;
        if (task.blocks) {
            tm_slices_begin_blocking(&state->slices, id, task.task);
            block(state, ref, id, event);
        } else {
            begin_wait(state, ref, id, event,
                       (struct tm_task_wait){.task = task.task, .waiter = task.waiter, .state = TM_REQUEST_AWAITING});
        }
        break;
    case TM_TASK_WAIT_END:
        if (tm_slices_end_blocking(&state->slices, id, task.task))
            unblock(state, id);
        else
            resume(state, ref, id, task.task, TM_REQUEST_AWAITING);
        break;
    case TM_TASK_SCHEDULED:
        begin_wait(state, ref, id, event, (struct tm_task_wait){.task = task.task, .state = TM_REQUEST_QUEUED});
        break;
    case TM_TASK_STARTED:
        resume(state, ref, id, task.task, TM_REQUEST_QUEUED);
        break;
    case TM_TASK_COMPLETED:
    case TM_TASK_CONTINUATION_DONE:
        tm_slices_end_interruption(&state->slices, id, task.task);
        break;
    case TM_TASK_HTTP_START:
        begin_http_call(state, ref, id, event, &task);
        break;
    case TM_TASK_HTTP_STOP:
        end_http_call(state, ref, event);
        break;
    case TM_TASK_OTHER:
        break;
    }
}

static void take_sample(struct state *state, struct tm_thread_id id, const struct tm_event *event)
{
    state->session->latency->has_samples = true;
    tm_slices_take_sample(&state->slices, id, event->stack);
    struct tm_account *account = tm_slices_account(&state->slices, id);
    struct tm_slice *slice = account ? tm_account_slice(account, id) : NULL;
    if (!slice || slice->blocks)
        return;
    slice->seen = tm_place_of_event(state->session, slice->resumed, event);
    tm_account_charge_slice(account, slice);
}

/* The event that starts a request says where it is until its first sample. */
static void take_start(struct state *state, struct tm_thread_id id, const struct tm_event *event)
{
    const struct tm_open_request *request = tm_request_of_event(state->session, event);
    bool starts_it = request && request->start == event->time;
    struct tm_account *account =
        starts_it ? tm_account_of(&state->accounts, tm_account_table_ref(&state->accounts, request)) : NULL;
    struct tm_slice *slice = account ? tm_account_slice(account, id) : NULL;
    if (slice)
        slice->seen = account->first_place = tm_place_of_event(state->session, slice->resumed, event);
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    struct tm_thread_id id = tm_thread_of(session, event);
    state->accounts.now = event->time;
    struct tm_async_step async_step;
    if (tm_async_step_of(session->async_batches, event, &async_step)) {
        take_async_step(state, id, event, async_step);
        return;
    }
    switch (event->type->kind) {
    case TM_EVENT_THREAD_SAMPLE:
        take_sample(state, id, event);
        break;
    case TM_EVENT_CONTENTION_START:
    case TM_EVENT_WAIT_START:
        block(state, tm_account_table_ref(&state->accounts, tm_request_of_event(session, event)), id, event);
        break;
    case TM_EVENT_CONTENTION_STOP:
    case TM_EVENT_WAIT_STOP:
        unblock(state, id);
        break;
    case TM_EVENT_SUSPEND_BEGIN:
    case TM_EVENT_SUSPEND_END:
    case TM_EVENT_RESTART_END:
        tm_pause_clock_take(&state->accounts.pauses, id, event);
        break;
    default: {
        enum tm_task_step step = tm_task_step_of(event->type);
        if (step == TM_TASK_OTHER)
            take_start(state, id, event);
        else
            take_task_event(state, id, event, step);
        if (step == TM_TASK_OTHER && tm_may_tell_of_call(event->type))
            take_call_event(state, id, event);
    }
    }
}

static enum tm_interest interest(struct tm_session *session, void *state, const struct tm_event_type *type)
{
    bool may_start_request =
        !type->rundown && strcmp(type->provider, TM_RUNTIME_PROVIDER) != 0 && tm_ends_with(type->name, "Start");
    return may_start_request || tm_may_tell_of_call(type) || tm_task_step_of(type) != TM_TASK_OTHER ? TM_IN_ORDER
                                                                                                    : TM_IGNORE;
}

static void began(struct tm_session *session, void *context, const struct tm_open_request *open)
{
    struct state *state = context;
    tm_slices_join(&state->slices, tm_account_table_open(&state->accounts, open),
                   (struct tm_slice){.thread = open->thread});
}

static void ended(struct tm_session *session, void *context, const struct tm_open_request *open)
{
    struct state *state = context;
    tm_account_table_close(&state->accounts, open);
}

static void routed(struct tm_session *session, void *context)
{
    struct tm_table early = session->latency->totals;
    session->latency->totals = tm_table_make(session->pool, early.key_size, early.row_size);
    TM_EACH_ROW(struct tm_latency_total, part, &early) {
        part->key.route = tm_final_route(session, part->key.route);
        if (!tm_route_is_real(part->key.route))
            continue;
        tm_latency_add(session->latency, tm_table_put(&session->latency->totals, &part->key), part);
    }
    TM_EACH(struct tm_logged_request, request, &session->latency->requests)
        request->route = tm_final_route(session, request->route);
    tm_table_deinit(&early);
    tm_calls_take_routes(session);
}

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    struct tm_pool *pool = session->pool;
    state->session = session;
    state->accounts = (struct tm_account_table){.session = session, .pauses = {.session = session}};
    state->slices.accounts = &state->accounts;
    state->awaited_tasks = tm_awaited_tasks_make(&state->accounts);
    state->host_name.pool = pool;
    state->call_namer = (struct tm_call_namer){.session = session, .raw.pool = pool, .name.pool = pool};
    struct tm_latency_log *log = session->latency = TM_NEW(pool, struct tm_latency_log);
    log->places = tm_table_make(pool, sizeof(struct tm_place), sizeof(struct tm_place));
    log->totals = tm_table_make(pool, sizeof(struct tm_latency_key), sizeof(struct tm_latency_total));
    log->calls = tm_table_make(pool, sizeof(struct tm_call_key), sizeof(struct tm_call_total));
    log->call_names = tm_interner_make(pool);
    log->hosts = tm_interner_make(pool);
    tm_table_index(&log->places, &(struct tm_place){0});
    tm_requests_observe(session,
                        (struct tm_request_observer){.state = state, .began = began, .ended = ended, .routed = routed});
}

const struct tm_collector tm_latency_collector = {
    .needs = TM_NEED_LATENCY,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_THREAD_SAMPLE, TM_EVENT_CONTENTION_START, TM_EVENT_CONTENTION_STOP, TM_EVENT_WAIT_START,
                      TM_EVENT_WAIT_STOP, TM_EVENT_SUSPEND_BEGIN, TM_EVENT_SUSPEND_END, TM_EVENT_RESTART_END),
    .takes_async_steps = true,
    .interest = interest,
    .start = start,
    .take = take,
};
