/* collect.c: collects suspensions and what was logged while they took effect, heap counts, and GC handles.
 * A thread logs its begin and then waits for the lock, so several may be under way; each ends on its own thread. */
#include "topics/suspensions/collect.h"

#include "event/clr_gc.h"
#include "event/clr_runtime.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

enum { MOST_ACTIVITIES = 64, MOST_UNDER_WAY = 64 };

struct attempt {
    struct tm_suspension row;
    struct tm_process_id process;
    struct tm_stack_handle stacks[MOST_ACTIVITIES]; /* the handle of each in `meanwhile` */
};

struct total_key {
    struct tm_thread_id thread;
    uint32_t what; /* a reason to suspend, or a kind of handle */
};

struct choice_key {
    struct tm_process_id process;
    uint32_t heaps;
};

struct handle_key {
    uint64_t id;
    struct tm_process_id process;
    uint32_t zero; /* in place of padding, since keys are compared as bytes */
};

struct handle {
    struct handle_key key;
    uint32_t kind;
    struct tm_thread_id thread;
    bool live, in_window;
};

struct state {
    struct tm_suspension_log log;
    struct tm_table handles;
    TM_VEC(struct attempt) attempts; /* those past `under_way` are kept for their memory */
    size_t under_way;
};

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    struct tm_pool *pool = session->pool;
    const struct tm_suspensions_question *question = tm_session_settings(session, &tm_suspension_collector);
    state->log = (struct tm_suspension_log){
        .threshold = question ? question->threshold : TM_DEFAULT_SLOW_SUSPENSION,
        .totals = tm_table_make(pool, sizeof(struct total_key), sizeof(struct tm_suspension_total)),
        .heaps = tm_table_make(pool, sizeof(struct choice_key), sizeof(struct tm_heap_choice)),
        .handles = tm_table_make(pool, sizeof(struct total_key), sizeof(struct tm_handle_total)),
    };
    state->handles = tm_table_make(pool, sizeof(struct handle_key), sizeof(struct handle));
    session->tally.names_threads = true; /* the report names them, and needs no totals for each */
}

static struct tm_stack_ref stack_of(struct tm_session *session, struct tm_thread_id thread,
                                    const struct tm_event *event)
{
    if (!event->stack.index)
        return (struct tm_stack_ref){0};
    return (struct tm_stack_ref){.site = tm_place_on(session, thread, event, 0).site};
}

static void note_activity(struct tm_session *session, struct attempt *attempt, struct tm_thread_id thread,
                          const struct tm_event *event)
{
    struct tm_suspension *row = &attempt->row;
    for (size_t i = 0; i < row->meanwhile.count; i++) {
        struct tm_activity *seen = &row->meanwhile.at[i];
        if (seen->thread.index == thread.index && attempt->stacks[i].index == event->stack.index &&
            seen->event == event->type->name && seen->provider == event->type->provider) {
            seen->last = event->time;
            seen->count++;
            return;
        }
    }
    if (row->meanwhile.count == MOST_ACTIVITIES) {
        row->unlisted++;
        return;
    }
    attempt->stacks[row->meanwhile.count] = event->stack;
    TM_PUSH(session->pool, &row->meanwhile,
            (struct tm_activity){.provider = event->type->provider,
                                 .event = event->type->name,
                                 .first = event->time,
                                 .last = event->time,
                                 .count = 1,
                                 .thread = thread,
                                 .where = stack_of(session, thread, event)});
}

static struct attempt *attempt_of(struct state *state, struct tm_thread_id thread)
{
    for (size_t i = 0; i < state->under_way; i++)
        if (state->attempts.at[i].row.thread.index == thread.index)
            return &state->attempts.at[i];
    return NULL;
}

/* With no room, the oldest gives way: its end was most likely lost. */
static struct attempt *free_attempt(struct tm_session *session, struct state *state)
{
    if (state->under_way < MOST_UNDER_WAY) {
        TM_COVER(session->pool, &state->attempts, state->under_way);
        return &state->attempts.at[state->under_way++];
    }
    tm_warn(session->stream.notes,
            "more than %d suspensions are under way at once, or lack their ends; the oldest are left out",
            MOST_UNDER_WAY);
    struct attempt *oldest = state->attempts.at;
    for (size_t i = 1; i < state->under_way; i++)
        if (state->attempts.at[i].row.start < oldest->row.start)
            oldest = &state->attempts.at[i];
    return oldest;
}

static void begin(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    uint32_t reason;
    struct tm_thread_id thread = tm_thread_of(session, event);
    if (!tm_session_check(session, event, tm_gc_reason_parse(event, &reason)))
        return;
    struct attempt *attempt = attempt_of(state, thread);
    attempt = attempt ? attempt : free_attempt(session, state);
    attempt->process = tm_summary_thread(&session->summary, thread)->process;
    attempt->row = (struct tm_suspension){.start = event->time,
                                          .thread = thread,
                                          .reason = reason,
                                          .where = stack_of(session, thread, event),
                                          .meanwhile = attempt->row.meanwhile};
    attempt->row.meanwhile.count = 0;
}

static void record(struct tm_session *session, struct tm_suspension_log *out, struct tm_suspension row, int64_t end)
{
    struct tm_suspension_total *total =
        tm_table_put(&out->totals, &(struct total_key){.thread = row.thread, .what = row.reason});
    row.duration = TM_MAX(end - row.start, 0);
    total->count++;
    total->time = tm_add(total->time, row.duration);
    total->longest = TM_MAX(total->longest, row.duration);
    if (row.duration <= out->threshold)
        return;
    total->slow++;
    size_t count = row.meanwhile.capacity = row.meanwhile.count;
    row.meanwhile.at = count ? tm_copy(session->pool, row.meanwhile.at, count * sizeof *row.meanwhile.at) : NULL;
    TM_PUSH(session->pool, &out->slow, row);
}

/* A restart ends one whose own end was lost, and that one has no duration. */
static void end(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    struct attempt *attempt = attempt_of(state, tm_thread_of(session, event));
    if (!attempt)
        return;
    if (event->type->kind == TM_EVENT_SUSPEND_END && tm_session_covers(session, attempt->row.start))
        record(session, &state->log, attempt->row, event->time);
    struct attempt ended = *attempt;
    *attempt = state->attempts.at[--state->under_way];
    state->attempts.at[state->under_way] = ended;
}

static void take_history(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    struct tm_global_history history;
    if (!tm_session_check(session, event, tm_global_history_parse(event, &history)) ||
        !tm_session_covers(session, event->time))
        return;
    struct choice_key key = {.process = tm_process_of(session, event), .heaps = history.heaps};
    struct tm_heap_choice *choice = tm_table_put(&state->log.heaps, &key);
    if (!choice->collections++)
        choice->first = event->time;
    if (!history.gen0_budget) /* as after a background collection */
        return;
    if (!choice->budgets++)
        choice->least_budget = history.gen0_budget;
    choice->least_budget = TM_MIN(choice->least_budget, history.gen0_budget);
    choice->most_budget = TM_MAX(choice->most_budget, history.gen0_budget);
    choice->budget_sum = tm_add(choice->budget_sum, history.gen0_budget);
}

static struct tm_handle_total *handle_total(struct state *state, struct tm_thread_id thread, uint32_t kind)
{
    return tm_table_put(&state->log.handles, &(struct total_key){.thread = thread, .what = kind});
}

static void take_handle(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    struct tm_handle_event said;
    if (event->time > session->to || !tm_session_check(session, event, tm_handle_event_parse(event, &said)))
        return;
    struct tm_thread_id thread = tm_thread_of(session, event);
    bool counts = tm_session_covers(session, event->time);
    struct handle_key key = {.id = said.id, .process = tm_process_of(session, event)};
    struct handle *handle = tm_table_put(&state->handles, &key);
    if (event->type->kind == TM_EVENT_HANDLE_SET) {
        *handle = (struct handle){.key = key, .kind = said.kind, .thread = thread, .live = true, .in_window = counts};
        if (counts)
            handle_total(state, thread, said.kind)->set++;
        return;
    }
    if (counts)
        handle_total(state, thread, handle->live ? handle->kind : TM_UNKNOWN_HANDLE_KIND)->destroyed++;
    handle->live = false;
}

static void finish(struct tm_session *session, void *context)
{
    struct state *state = context;
    TM_EACH_ROW(const struct handle, handle, &state->handles)
        if (handle->live && handle->in_window)
            handle_total(state, handle->thread, handle->kind)->live++;
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    if (state->under_way && event->tid != TM_NO_ID) {
        struct tm_thread_id thread = tm_thread_of(session, event);
        struct tm_process_id process = tm_summary_thread(&session->summary, thread)->process;
        for (size_t i = 0; i < state->under_way; i++)
            if (state->attempts.at[i].process.index == process.index &&
                state->attempts.at[i].row.thread.index != thread.index)
                note_activity(session, &state->attempts.at[i], thread, event);
    }
    switch (event->type->kind) {
    case TM_EVENT_SUSPEND_BEGIN:
        begin(session, state, event);
        break;
    case TM_EVENT_SUSPEND_END:
    case TM_EVENT_RESTART_END:
        end(session, state, event);
        break;
    case TM_EVENT_GC_GLOBAL_HISTORY:
        take_history(session, state, event);
        break;
    case TM_EVENT_HANDLE_SET:
    case TM_EVENT_HANDLE_DESTROYED:
        take_handle(session, state, event);
        break;
    default:
        break;
    }
}

static enum tm_interest interest(struct tm_session *session, void *state, const struct tm_event_type *type)
{
    return type->rundown ? TM_IGNORE : TM_IN_ORDER;
}

const struct tm_collector tm_suspension_collector = {
    .state_size = sizeof(struct state),
    .interest = interest,
    .start = start,
    .take = take,
    .finish = finish,
};

const struct tm_suspension_log *tm_suspension_log_of(const struct tm_result *result)
{
    const struct state *state = tm_result_state(result, &tm_suspension_collector);
    return &state->log;
}
