/* latency.c: follows each open request across threads and awaits, and tells its account what it is doing. */
#include "base/text.h"
#include "event/catalog.h"
#include "event/tasks.h"
#include "normalize/collect/latency/awaited_tasks.h"
#include "normalize/collect/latency/hosts.h"
#include "normalize/collect/latency/stints.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

enum {
    DEEPEST_PLACE = 200,
    MOST_WAITS = 4096, /* of one request, since they are searched one by one */
};

struct state {
    struct tm_session *session;
    struct tm_ledger ledger;
    struct tm_stints stints;
    struct tm_awaited_tasks awaited_tasks;
    struct tm_text host_name;
};

static struct tm_place_id place_of(struct state *state, struct tm_place_id resumed, const struct tm_event *event)
{
    struct tm_session *session = state->session;
    if (!event->stack.index)
        return resumed;
    const struct tm_place *before = tm_latency_place(session->latency, resumed);
    if (before->depth == DEEPEST_PLACE) {
        tm_warn(session->stream.notes, "some awaits nest more than %d deep; latency leaves out the callers below that",
                DEEPEST_PLACE);
        resumed = before->resumed;
    }
    struct tm_place place = {.resumed = resumed,
                             .site = tm_place_of(session, event, TM_FROM_NOTHING).site,
                             .is_sample = event->type->kind == TM_EVENT_THREAD_SAMPLE,
                             .depth = tm_latency_place(session->latency, resumed)->depth + 1};
    return (struct tm_place_id){tm_table_index(&session->latency->places, &place)};
}

static void add_wait(struct state *state, tm_task_waits *waits, struct tm_task_wait wait)
{
    if (waits->count < MOST_WAITS)
        TM_PUSH(state->session->pool, waits, wait);
    else
        tm_warn(state->session->stream.notes,
                "a request has more than %d waits at once; latency charges their time to the earlier ones", MOST_WAITS);
}

static void remove_wait(tm_task_waits *waits, struct tm_task_wait *wait)
{
    const struct tm_task_wait *last = &waits->at[--waits->count];
    memmove(wait, wait + 1, (size_t)(last - wait) * sizeof *wait);
}

static struct tm_task_wait *find_wait(const tm_task_waits *waits, uint32_t task, enum tm_request_state state)
{
    TM_EACH(struct tm_task_wait, wait, waits)
        if (wait->task == task && wait->state == state)
            return wait;
    return NULL;
}

/* The end of a wait is logged before its waiter's context is restored. So the event has the activity of whatever
 * completed the task, and none after a timer. `logged` is that activity's request. */
static struct tm_account_ref waiter_of(struct state *state, struct tm_account_ref logged, struct tm_thread_id id,
                                       uint32_t task, enum tm_request_state waiting)
{
    const struct tm_account *account = tm_ledger_account(&state->ledger, logged);
    if (account && find_wait(&account->waits, task, waiting))
        return logged;
    struct tm_process_id process = tm_summary_thread(&state->session->summary, id)->process;
    return tm_awaited_tasks_find(&state->awaited_tasks, process, task);
}

/* The stint of a thread that logged an event of this request. If none of the events said that the thread took it up,
 * as after a read from a socket, `awaited` is the task of the method that it runs, or 0. */
static struct tm_stint *stint_for(struct state *state, struct tm_account_ref ref, struct tm_thread_id id,
                                  uint32_t awaited)
{
    struct tm_stint *stint = tm_stints_confirm(&state->stints, ref, id);
    if (stint)
        return stint;
    struct tm_account *account = tm_ledger_account(&state->ledger, ref);
    const struct tm_task_wait *caller = awaited ? find_wait(&account->waits, awaited, TM_REQUEST_AWAITING) : NULL;
    if (!caller && account->waits.count)
        caller = account->waits.at;
    struct tm_stint joined = {.thread = id, .seen = account->first_place};
    if (caller) {
        tm_account_charge_wait(account, caller);
        joined.resumed = joined.seen = caller->place;
        joined.host = caller->host;
    }
    return tm_stints_join(&state->stints, ref, joined);
}

static void block(struct state *state, struct tm_account_ref ref, struct tm_thread_id id, const struct tm_event *event)
{
    struct tm_stint *stint = tm_stints_confirm(&state->stints, ref, id);
    if (stint && !stint->blocks++)
        stint->blocked = place_of(state, stint->resumed, event);
}

static void unblock(struct state *state, struct tm_thread_id id)
{
    struct tm_account *account = tm_stints_account(&state->stints, id);
    struct tm_stint *stint = account ? tm_account_stint(account, id) : NULL;
    if (stint && stint->blocks)
        stint->blocks--;
}

static void begin_wait(struct state *state, struct tm_account_ref ref, struct tm_thread_id id,
                       const struct tm_event *event, struct tm_task_wait wait)
{
    struct tm_account *account = tm_ledger_account(&state->ledger, ref);
    if (!account)
        return;
    struct tm_stint *stint = stint_for(state, ref, id, wait.waiter);
    wait.thread = id;
    wait.host = account->calls.count ? stint->host : 0;
    wait.place = place_of(state, stint->resumed, event);
    bool has_awaited_before = wait.waiter && wait.waiter == stint->waiter;
    wait.first_place = has_awaited_before ? stint->resumed : wait.place;
    tm_awaited_tasks_add(&state->awaited_tasks, ref, wait.task);
    add_wait(state, &account->waits, wait);
    if (wait.state == TM_REQUEST_AWAITING && !stint->was_resumed)
        tm_stints_part(&state->stints, id, event);
}

/* The thread goes on with whatever waited for `task`. */
static void resume(struct state *state, struct tm_account_ref ref, struct tm_thread_id id, uint32_t task,
                   enum tm_request_state waiting)
{
    tm_stints_interrupt(&state->stints, id, task);
    ref = waiter_of(state, ref, id, task, waiting);
    struct tm_account *account = tm_ledger_account(&state->ledger, ref);
    struct tm_task_wait *wait = account ? find_wait(&account->waits, task, waiting) : NULL;
    if (!wait)
        return;
    tm_account_charge_wait(account, wait);
    struct tm_stint stint = {.thread = id,
                             .resumed = wait->first_place,
                             .seen = wait->place,
                             .waiter = wait->waiter,
                             .host = wait->host,
                             .was_resumed = true};
    remove_wait(&account->waits, wait);
    tm_stints_join(&state->stints, ref, stint);
}

/* The start and the stop of a call have the same activity id. */
static uint32_t call_number(const struct tm_event *event)
{
    return event->activity ? (uint32_t)tm_stable_hash(event->activity->own, sizeof event->activity->own) : 0;
}

static void begin_call(struct state *state, struct tm_account_ref ref, struct tm_thread_id id,
                       const struct tm_event *event, const struct tm_task_event *call)
{
    struct tm_account *account = tm_ledger_account(&state->ledger, ref);
    if (!account)
        return;
    struct tm_stint *stint = stint_for(state, ref, id, 0);
    stint->host = tm_host_of_call(state->session, call, &state->host_name);
    add_wait(state, &account->calls,
             (struct tm_task_wait){.task = call_number(event),
                                   .host = stint->host,
                                   .state = TM_REQUEST_AWAITING,
                                   .thread = id,
                                   .place = place_of(state, stint->resumed, event)});
}

/* Where HttpClient logs its own awaits, they have ended by now and taken the time. With runtime async it may log none,
 * and then the call is the innermost wait. */
static void end_call(struct state *state, struct tm_account_ref ref, const struct tm_event *event)
{
    struct tm_account *account = tm_ledger_account(&state->ledger, ref);
    if (!account || !account->calls.count)
        return;
    struct tm_task_wait *call = find_wait(&account->calls, call_number(event), TM_REQUEST_AWAITING);
    if (call)
        tm_account_charge_wait(account, call);
    remove_wait(&account->calls, call ? call : account->calls.at);
}

static void take_task_event(struct state *state, struct tm_thread_id id, const struct tm_event *event,
                            enum tm_task_step step)
{
    struct tm_task_event task;
    if (!tm_session_check(state->session, event, tm_task_event_parse(event, step, &task)))
        return;
    struct tm_account_ref ref = tm_ledger_ref(&state->ledger, tm_request_of_event(state->session, event));
    switch (step) {
    case TM_TASK_WAIT_BEGIN:
        state->session->latency->has_awaits = true;
        if (task.blocks) {
            tm_stints_begin_blocking(&state->stints, id, task.task);
            block(state, ref, id, event);
        } else {
            begin_wait(state, ref, id, event,
                       (struct tm_task_wait){.task = task.task, .waiter = task.waiter, .state = TM_REQUEST_AWAITING});
        }
        break;
    case TM_TASK_WAIT_END:
        if (tm_stints_end_blocking(&state->stints, id, task.task))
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
        tm_stints_end_interruption(&state->stints, id, task.task);
        break;
    case TM_TASK_HTTP_START:
        begin_call(state, ref, id, event, &task);
        break;
    case TM_TASK_HTTP_STOP:
        end_call(state, ref, event);
        break;
    case TM_TASK_OTHER:
        break;
    }
}

static void take_sample(struct state *state, struct tm_thread_id id, const struct tm_event *event)
{
    state->session->latency->has_samples = true;
    tm_stints_take_sample(&state->stints, id, event->stack);
    struct tm_account *account = tm_stints_account(&state->stints, id);
    struct tm_stint *stint = account ? tm_account_stint(account, id) : NULL;
    if (!stint || stint->blocks)
        return;
    stint->seen = place_of(state, stint->resumed, event);
    tm_account_settle(account, stint);
}

/* The event that starts a request says where it is until its first sample. */
static void take_start(struct state *state, struct tm_thread_id id, const struct tm_event *event)
{
    const struct tm_open_request *request = tm_request_of_event(state->session, event);
    bool starts_it = request && request->start == event->time;
    struct tm_account *account =
        starts_it ? tm_ledger_account(&state->ledger, tm_ledger_ref(&state->ledger, request)) : NULL;
    struct tm_stint *stint = account ? tm_account_stint(account, id) : NULL;
    if (stint)
        stint->seen = account->first_place = place_of(state, stint->resumed, event);
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    struct tm_thread_id id = tm_thread_of(session, event);
    state->ledger.now = event->time;
    switch (event->type->kind) {
    case TM_EVENT_THREAD_SAMPLE:
        take_sample(state, id, event);
        break;
    case TM_EVENT_CONTENTION_START:
    case TM_EVENT_WAIT_START:
        block(state, tm_ledger_ref(&state->ledger, tm_request_of_event(session, event)), id, event);
        break;
    case TM_EVENT_CONTENTION_STOP:
    case TM_EVENT_WAIT_STOP:
        unblock(state, id);
        break;
    case TM_EVENT_SUSPEND_BEGIN:
    case TM_EVENT_SUSPEND_END:
    case TM_EVENT_RESTART_END:
        tm_pause_clock_take(&state->ledger.pauses, id, event);
        break;
    default: {
        enum tm_task_step step = tm_task_step_of(event->type);
        if (step == TM_TASK_OTHER)
            take_start(state, id, event);
        else
            take_task_event(state, id, event, step);
    }
    }
}

static enum tm_interest interest(struct tm_session *session, void *state, const struct tm_event_type *type)
{
    bool may_start_request =
        !type->rundown && strcmp(type->provider, TM_RUNTIME_PROVIDER) != 0 && tm_ends_with(type->name, "Start");
    return may_start_request || tm_task_step_of(type) != TM_TASK_OTHER ? TM_IN_ORDER : TM_IGNORE;
}

static void began(struct tm_session *session, void *context, const struct tm_open_request *open)
{
    struct state *state = context;
    tm_stints_join(&state->stints, tm_ledger_open(&state->ledger, open), (struct tm_stint){.thread = open->thread});
}

static void ended(struct tm_session *session, void *context, const struct tm_open_request *open)
{
    struct state *state = context;
    tm_ledger_close(&state->ledger, open);
}

static void started_over(struct tm_session *session, void *context)
{
    tm_table_clear(&session->latency->totals);
    for (size_t slot = 0; slot < TM_SLOWEST_KEPT; slot++)
        session->latency->slowest[slot].count = 0;
}

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    struct tm_pool *pool = session->pool;
    state->session = session;
    state->ledger = (struct tm_ledger){.session = session, .pauses = {.session = session}};
    state->stints.ledger = &state->ledger;
    state->awaited_tasks = tm_awaited_tasks_make(&state->ledger);
    state->host_name.pool = pool;
    struct tm_latency_log *log = session->latency = TM_NEW(pool, struct tm_latency_log);
    log->places = tm_table_make(pool, sizeof(struct tm_place), sizeof(struct tm_place));
    log->totals = tm_table_make(pool, sizeof(struct tm_latency_key), sizeof(struct tm_latency_total));
    log->hosts = tm_interner_make(pool);
    tm_table_index(&log->places, &(struct tm_place){0});
    tm_requests_observe(session, (struct tm_request_observer){
                                     .state = state, .began = began, .ended = ended, .started_over = started_over});
}

const struct tm_collector tm_latency_collector = {
    .needs = TM_NEED_LATENCY,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_THREAD_SAMPLE, TM_EVENT_CONTENTION_START, TM_EVENT_CONTENTION_STOP, TM_EVENT_WAIT_START,
                      TM_EVENT_WAIT_STOP, TM_EVENT_SUSPEND_BEGIN, TM_EVENT_SUSPEND_END, TM_EVENT_RESTART_END),
    .interest = interest,
    .start = start,
    .take = take,
};
