/* perf_switches.c: divides the time of each thread of a perf recording into running and blocked, from the first that
 * was seen of it to its exit or the end.
 *
 * A sched_switch sample has the stack at which its thread will wait, and names the thread that comes in. A switch
 * record tells of both directions, and has no stack. Running time goes to the CPU samples of that run. */
#include "event/system.h"
#include "model/stack_tree.h"
#include "normalize/collect/thread_time.h"
#include "normalize/session/collector.h"

struct watch {
    int64_t accounted;      /* up to here */
    struct tm_site_id site; /* of the last sample of this run, or of the switch that began this wait; or 0 */
    bool is_seen, is_alive, is_running;
};

struct holder {
    uint64_t tid;
    struct tm_thread_id thread;
};

struct state {
    TM_VEC(struct watch) threads;
    struct tm_table holders; /* of ids, among the threads that are watched */
    bool has_switches, has_switch_records;
    bool shows_exits; /* without that, as in most text, a thread's last switch may be its end */
    int64_t waits, waits_without_end;
    uint32_t running, blocked;
};

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    state->holders = tm_table_make(session->pool, sizeof(uint64_t), sizeof(struct holder));
    state->running = tm_tally_mark_leaf(&session->tally, TM_RUNNING_MARK);
    state->blocked = tm_tally_mark_leaf(&session->tally, TM_BLOCKED_MARK);
}

/* The feed declares switches before it delivers the samples that precede them. */
static enum tm_interest interest(struct tm_session *session, void *context, const struct tm_event_type *type)
{
    struct state *state = context;
    bool is_switch = type->kind == TM_EVENT_PERF_SWITCH || type->kind == TM_EVENT_PERF_SCHED_SWITCH;
    state->has_switches |= is_switch;
    state->has_switch_records |= type->kind == TM_EVENT_PERF_SWITCH;
    state->shows_exits |= type->kind == TM_EVENT_PERF_MAPPING;
    return is_switch ? TM_IN_ORDER : TM_IGNORE;
}

/* Accounts for the time up to `time`, in the state that the thread is in. */
static void advance(struct tm_session *session, struct state *state, struct tm_thread_id thread, int64_t time)
{
    struct watch *watch = &state->threads.at[thread.index];
    struct tm_tally_key key = {.site = watch->site,
                               .thread = thread,
                               .leaf = watch->is_running ? state->running : state->blocked,
                               .origin = TM_FROM_SWITCHES,
                               .flags = watch->is_running ? 0 : TM_TALLY_AT_SWITCH};
    if (watch->is_alive && time > watch->accounted)
        tm_charge_thread_time(session, key, watch->accounted, time);
    watch->accounted = TM_MAX(watch->accounted, time);
}

static void end_watch(struct tm_session *session, struct state *state, struct tm_thread_id thread, int64_t time)
{
    advance(session, state, thread, time);
    state->threads.at[thread.index].is_alive = false;
}

/* The event's thread. One that is new is watched from `since`, as running. It ends the watch on an earlier holder of
 * its id, as after an exec. */
static struct tm_thread_id watch_thread(struct tm_session *session, struct state *state, const struct tm_event *event,
                                        int64_t since)
{
    struct tm_thread_id thread = tm_thread_of(session, event);
    TM_COVER(session->pool, &state->threads, thread.index);
    if (state->threads.at[thread.index].is_seen)
        return thread;
    struct holder *holder = tm_table_put(&state->holders, &(uint64_t){event->tid});
    if (holder->thread.index)
        end_watch(session, state, holder->thread, since);
    holder->thread = thread;
    state->threads.at[thread.index] =
        (struct watch){.accounted = since, .is_seen = true, .is_alive = true, .is_running = true};
    return thread;
}

static void come_in(struct tm_session *session, struct state *state, struct tm_thread_id thread, int64_t time)
{
    struct watch *watch = &state->threads.at[thread.index];
    if (watch->is_running)
        return;
    advance(session, state, thread, time);
    watch->is_running = true;
    watch->site = (struct tm_site_id){0};
}

/* If the switch that brought the thread in is missing, a sample vouches for its own period. */
static void take_sample(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    int64_t weight = 0;
    tm_cpu_sample_weight(&session->stream.header, event, &weight);
    int64_t since = TM_MAX(event->time - weight, 0);
    struct tm_thread_id thread = watch_thread(session, state, event, since);
    struct watch *watch = &state->threads.at[thread.index];
    state->waits_without_end += !watch->is_running;
    come_in(session, state, thread, since);
    watch->site = tm_place_on(session, thread, event, TM_FROM_SWITCHES).site;
    advance(session, state, thread, event->time);
}

/* With both kinds of switch, a thread goes out twice: first with a stack, and then without. */
static void go_out(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    struct tm_thread_id thread = watch_thread(session, state, event, event->time);
    struct watch *watch = &state->threads.at[thread.index];
    bool is_sample = event->type->kind == TM_EVENT_PERF_SCHED_SWITCH;
    if (!watch->is_running && !is_sample)
        return;
    struct tm_site_id site = {0};
    if (is_sample)
        site = tm_place_on(session, thread, event, TM_FROM_SWITCHES).site;
    if (watch->is_alive && watch->is_running && !watch->site.index) { /* this stack is all that is known of the run */
        struct tm_tally_key key = {.site = site,
                                   .thread = thread,
                                   .leaf = state->running,
                                   .origin = TM_FROM_SWITCHES,
                                   .flags = TM_TALLY_AT_SWITCH};
        tm_charge_thread_time(session, key, watch->accounted, event->time);
        watch->accounted = TM_MAX(watch->accounted, event->time);
    }
    advance(session, state, thread, event->time);
    state->waits++;
    state->waits_without_end += !watch->is_running;
    watch->is_running = false;
    watch->site = site;
}

static void take_switch(struct tm_session *session, struct state *state, const struct tm_event *event, bool is_thread)
{
    struct tm_perf_switch said = tm_perf_switch_of(event);
    if (is_thread && said.goes_out)
        go_out(session, state, event);
    else if (is_thread)
        come_in(session, state, watch_thread(session, state, event, event->time), event->time);
    const struct holder *next = tm_table_find(&state->holders, &(uint64_t){said.next_tid});
    if (next)
        come_in(session, state, next->thread, event->time);
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    if (!state->has_switches)
        return;
    enum tm_event_kind kind = event->type->kind;
    bool is_thread = event->tid && event->tid != TM_NO_ID; /* thread 0 is idle */
    if (kind == TM_EVENT_PERF_SWITCH || kind == TM_EVENT_PERF_SCHED_SWITCH) {
        take_switch(session, state, event, is_thread);
    } else if (is_thread && kind == TM_EVENT_PERF_CPU) {
        take_sample(session, state, event);
    } else if (is_thread && kind == TM_EVENT_PERF_EXIT) {
        state->shows_exits = true;
        end_watch(session, state, watch_thread(session, state, event, event->time), event->time);
    } else if (is_thread && tm_task_name_of(event).is_exec) {
        watch_thread(session, state, event, event->time);
    }
}

static void finish(struct tm_session *session, void *context)
{
    struct state *state = context;
    for (struct tm_thread_id thread = {1}; state->shows_exits && thread.index < state->threads.count; thread.index++)
        end_watch(session, state, thread, session->stream.last_time);
    if (!state->has_switch_records && state->waits_without_end > state->waits / 10)
        session->summary.wall_doubt = "the recording does not show when threads ran again, so some running time counts "
                                      "as blocked; add --switch-events to perf record";
}

const struct tm_collector tm_perf_switch_collector = {
    .needs = TM_NEED_TOTALS,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_PERF_CPU, TM_EVENT_PERF_NAME, TM_EVENT_PERF_EXIT),
    .interest = interest,
    .start = start,
    .take = take,
    .finish = finish,
};
