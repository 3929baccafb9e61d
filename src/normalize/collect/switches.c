/* switches.c: divides each thread's time, from the first to the last that was seen of it, into running and blocked.
 * On Windows, a switch's stack is where the incoming thread had been waiting; on Linux, where the outgoing one will.
 * Running time goes to the CPU samples of that run. */
#include "event/system.h"
#include "model/stack_tree.h"
#include "normalize/collect/thread_time.h"
#include "normalize/session/collector.h"

struct watch {
    int64_t accounted;      /* up to here */
    struct tm_site_id site; /* of the last switch or sample; 0 before the first */
    bool seen, running;
};

struct state {
    TM_VEC(struct watch) threads;
    tm_ids occupants; /* thread ids, by processor */
    bool active;      /* a switch has come; on Linux, one with a stack */
    bool has_linux_samples;
    uint32_t running, blocked;
};

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    state->running = tm_tally_mark_leaf(&session->tally, TM_RUNNING_MARK);
    state->blocked = tm_tally_mark_leaf(&session->tally, TM_BLOCKED_MARK);
}

static void charge(struct tm_session *session, struct tm_thread_id thread, struct tm_site_id site, uint32_t leaf,
                   int64_t from, int64_t to)
{
    struct tm_tally_key key = {.site = site, .thread = thread, .leaf = leaf, .origin = TM_FROM_SWITCHES};
    tm_charge_thread_time(session, key, from, to);
}

static struct watch *watch_of(struct tm_session *session, struct state *state, struct tm_thread_id thread, int64_t time)
{
    TM_COVER(session->pool, &state->threads, thread.index);
    struct watch *watch = &state->threads.at[thread.index];
    if (!watch->seen)
        *watch = (struct watch){.accounted = time, .seen = true};
    return watch;
}

static void switch_out(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    int64_t time = event->time;
    struct tm_thread_id thread =
        tm_process_table_thread(&session->process_table, TM_NO_ID, tm_switched_out_thread(event));
    struct watch *watch = watch_of(session, state, thread, time);
    /* If another thread had the processor, switches are missing, as in a trimmed trace. */
    bool had_processor = state->occupants.at[event->processor] == tm_switched_out_thread(event);
    if (watch->running && had_processor)
        charge(session, thread, watch->site, state->running, watch->accounted, time);
    else
        charge(session, thread, (struct tm_site_id){0}, state->blocked, watch->accounted, time);
    *watch = (struct watch){.accounted = TM_MAX(time, watch->accounted), .site = {0}, .seen = true, .running = false};
}

static void see_running(struct tm_session *session, struct state *state, const struct tm_event *event, bool sampled)
{
    struct tm_tally_key place = tm_place_of(session, event, TM_FROM_SWITCHES);
    struct watch *watch = watch_of(session, state, place.thread, event->time);
    int64_t woke = event->time;
    if (sampled) /* if the switch that brought it in is missing, a sample vouches for one interval */
        woke = watch->running ? watch->accounted
                              : TM_MAX(watch->accounted, event->time - session->stream.header.sample_interval);
    charge(session, place.thread, sampled ? (struct tm_site_id){0} : place.site, state->blocked, watch->accounted,
           woke);
    charge(session, place.thread, place.site, state->running, woke, event->time);
    *watch = (struct watch){
        .accounted = TM_MAX(event->time, watch->accounted), .site = place.site, .seen = true, .running = true};
}

static void take_linux_sample(struct tm_session *session, const struct state *state, const struct tm_event *event,
                              int64_t value)
{
    struct tm_tally_key place = tm_place_of(session, event, TM_FROM_SWITCHES);
    int64_t length = tm_universal_sample_time(&session->stream.header, value);
    charge(session, place.thread, place.site, state->running, event->time - length, event->time);
}

/* Linux stamps a switch when the thread goes out, and gives the time for which it stays out. Without CPU samples, the
 * thread ran from its last return until this switch, whose stack is all that is known of that run. */
static void take_linux_switch(struct tm_session *session, struct state *state, const struct tm_event *event,
                              int64_t value)
{
    struct tm_tally_key place = tm_place_of(session, event, TM_FROM_SWITCHES);
    struct watch *watch = watch_of(session, state, place.thread, event->time);
    int64_t back = tm_add(event->time, TM_MAX(0, tm_round((double)value * session->stream.header.tick)));
    place.flags = TM_TALLY_AT_SWITCH;
    if (!state->has_linux_samples) {
        place.leaf = state->running;
        tm_charge_thread_time(session, place, watch->accounted, event->time);
    }
    place.leaf = state->blocked;
    tm_charge_thread_time(session, place, event->time, back);
    watch->accounted = TM_MAX(watch->accounted, back);
}

static void take_universal(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    int64_t value;
    if (!tm_universal_value_parse(event, &value))
        return;
    if (event->type->kind == TM_EVENT_UNIVERSAL_CPU)
        take_linux_sample(session, state, event, value);
    else
        take_linux_switch(session, state, event, value);
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    enum tm_event_kind kind = event->type->kind;
    state->active |= kind == TM_EVENT_CONTEXT_SWITCH || (kind == TM_EVENT_UNIVERSAL_SWITCH && event->stack.index);
    state->has_linux_samples |= kind == TM_EVENT_UNIVERSAL_CPU;
    if (!state->active)
        return;
    TM_COVER(session->pool, &state->occupants, event->processor);
    if (kind == TM_EVENT_CONTEXT_SWITCH && tm_switched_out_thread(event))
        switch_out(session, state, event);
    state->occupants.at[event->processor] = event->tid;
    if (!event->tid || event->tid == TM_NO_ID) /* idle, or unknown after the last batch of switches */
        return;
    if (kind == TM_EVENT_CONTEXT_SWITCH || kind == TM_EVENT_CPU_SAMPLE)
        see_running(session, state, event, kind == TM_EVENT_CPU_SAMPLE);
    else
        take_universal(session, state, event);
}

const struct tm_collector tm_switch_collector = {
    .needs = TM_NEED_TOTALS,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_CONTEXT_SWITCH, TM_EVENT_CPU_SAMPLE, TM_EVENT_UNIVERSAL_SWITCH, TM_EVENT_UNIVERSAL_CPU),
    .start = start,
    .take = take,
};
