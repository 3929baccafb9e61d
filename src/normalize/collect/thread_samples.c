/* thread_samples.c: collects the samples of the runtime's own sampler, each with the time that it stands for, and the
 * suspensions between them: the sampler's, and the GC's pauses. */
#include "event/clr.h"
#include "event/clr_gc.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

/* A gap this much longer than usual, which no suspension explains, means that no thread was being sampled. */
enum { LONGEST_DELAY = 500000000, DELAY_FACTOR = 20 };
/* The span cuts a sample that stands for more time than this. A shorter one is wholly inside it or outside. */
enum { LONGEST_UNCUT_SAMPLE = 10000000 };

/* The sampler's thread has no name of its own, and shows only by its clock. No other suspends this often, except for
 * the GC. */
enum { SUSPENSIONS_OF_SAMPLER = 20 };

/* The suspension that is in effect. Only one is at a time, though its end may be logged after the next one's start. */
struct stop {
    struct tm_thread_id thread; /* that asked for it; 0 if there is none */
    bool for_gc;
    int64_t start;
    struct tm_tally_key trigger; /* of the collection */
    struct tm_route_id route;    /* of the request that triggered it beforehand */
};

/* The sampler of a process visits its threads in rounds. A round ends when a thread comes up again. */
struct sampler {
    uint64_t round;
    int64_t round_start, usual_gap;
    struct tm_round current;
    struct stop stop;
    int64_t last_stop_end;
    /* Under server GC a request triggers a collection first, and one of the GC's threads then suspends. */
    struct tm_route_id next_pause_route;
    struct tm_round next; /* its times so far */
};

struct thread {
    uint64_t round; /* of its last sample; 0 if it has had none */
    int64_t time;
    struct tm_stack_handle stack;
    bool managed;
    /* The suspension that it has asked for. */
    bool suspends_for_gc, has_suspended;
    int64_t suspension_start;
    uint64_t other_suspensions; /* not for the GC */
    bool has_paused;            /* the runtime for a collection, since its last sample */
};

struct state {
    TM_VEC(struct sampler) samplers; /* by process */
    TM_VEC(struct thread) threads;
};

static bool is_believable(int64_t gap, int64_t usual_gap)
{
    return gap <= LONGEST_DELAY || gap / DELAY_FACTOR <= usual_gap;
}

/* Takes up to `wanted` out of `*left`. */
static int64_t take_part(int64_t *left, int64_t wanted)
{
    int64_t part = TM_MIN(TM_MAX(wanted, 0), *left);
    *left -= part;
    return part;
}

static struct tm_round divide_gap(const struct tm_round *measured, int64_t gap)
{
    struct tm_round round = {0};
    round.paused = take_part(&gap, tm_whole_microseconds(measured->paused));
    round.held = take_part(&gap, tm_whole_microseconds(measured->held));
    round.suspending = take_part(&gap, measured->suspending);
    round.suspended = take_part(&gap, measured->suspended);
    round.free = gap;
    return round;
}

static void log_round(struct tm_session *session, struct tm_process_id process, struct tm_round round)
{
    TM_COVER(session->pool, &session->round_logs, process.index);
    struct tm_round_log *log = &session->round_logs.at[process.index];
    tm_round_log_begin(log, session->pool, round);
    if (!round.held)
        return;
    if (!log->hold_ups)
        log->hold_ups = TM_NEW(session->pool, struct tm_round_log);
    tm_round_log_begin(log->hold_ups, session->pool, round);
}

static void begin_round(struct tm_session *session, struct tm_process_id process, struct sampler *sampler, int64_t time)
{
    struct tm_round round = divide_gap(&sampler->next, TM_MAX(time - sampler->round_start, 0));
    int64_t gap = tm_round_unpaused(&round);
    if (!sampler->round)
        sampler->usual_gap = TM_NOMINAL_INTERVAL;
    /* The header's interval weighs nothing. It only makes a long first gap believable. */
    bool is_first_gap = sampler->round == 1;
    int64_t expected = is_first_gap ? session->stream.header.sample_interval : sampler->usual_gap;
    if (!sampler->round || !is_believable(gap, expected))
        round = (struct tm_round){.free = sampler->usual_gap};
    else if (gap > 0)
        sampler->usual_gap = tm_whole_microseconds(is_first_gap ? gap : (3 * sampler->usual_gap + gap) / 4);
    sampler->round++;
    sampler->round_start = round.time = time;
    sampler->current = round;
    sampler->next = (struct tm_round){0};
    log_round(session, process, round);
    if (session->clock_log)
        tm_clock_log_begin_round(session->clock_log, process, time);
}

/* The time that a sample stands for, in the order in which its parts are laid out before the sample. */
struct sample_time {
    int64_t ordinary, held, paused;
};

/* The time since the thread's sample in the round before; if it had none there, the usual gap between rounds. */
static struct sample_time weigh(const struct sampler *sampler, const struct thread *thread, int64_t time)
{
    if (!thread->round)
        return (struct sample_time){.ordinary = sampler->usual_gap};
    int64_t gap = TM_MAX(time - thread->time, 0);
    struct sample_time parts = {0};
    bool was_in_last_round = thread->round + 1 == sampler->round;
    if (was_in_last_round) {
        parts.paused = take_part(&gap, sampler->current.paused);
        parts.held = take_part(&gap, sampler->current.held);
    }
    bool is_measured = was_in_last_round && is_believable(gap, sampler->usual_gap);
    parts.ordinary = is_measured ? gap : TM_MIN(gap, sampler->usual_gap);
    return parts;
}

static void tally_part(struct tm_session *session, struct tm_tally_key key, uint16_t flag, int64_t start,
                       int64_t length)
{
    struct tm_stretch part = tm_session_cut(session, start, length);
    key.flags |= flag;
    if (part.length)
        tm_tally_add(&session->tally, key, part.start, 0, part.length);
}

/* Each part is a total of its own. `wall` counts them all, while `cpu` has a rule for each. */
static inline void tally_sample(struct tm_session *session, struct tm_tally_key key, const struct tm_event *event,
                                struct sample_time parts)
{
    int64_t pause_start = tm_whole_microseconds(event->time) - parts.paused, hold_start = pause_start - parts.held;
    bool is_in_span = tm_session_covers(session, event->time);
    struct tm_stretch ordinary = {.start = hold_start - parts.ordinary, .length = is_in_span ? parts.ordinary : 0};
    if (parts.ordinary > LONGEST_UNCUT_SAMPLE)
        ordinary = tm_session_cut(session, ordinary.start, parts.ordinary);
    if (is_in_span || ordinary.length)
        tm_tally_add(&session->tally, key, ordinary.start, is_in_span, ordinary.length);
    if (parts.held)
        tally_part(session, key, TM_TALLY_HELD, hold_start, parts.held);
    if (parts.paused)
        tally_part(session, key, TM_TALLY_PAUSED, pause_start, parts.paused);
}

/* Native code runs on during a pause, unless it is the collection itself. */
static struct tm_stay stay_of(struct tm_tally_key key, const struct thread *thread, const struct tm_event *event,
                              struct sample_time parts)
{
    struct tm_stay stay = {.site = key.site,
                           .thread = key.thread,
                           .time = parts.ordinary + parts.held,
                           .is_external = !tm_thread_sample_is_managed(event)};
    bool has_stayed = thread->round && thread->stack.index == event->stack.index;
    if (has_stayed && stay.is_external && !thread->has_paused)
        stay.time += parts.paused;
    stay.unbroken = has_stayed ? stay.time : 0;
    if (stay.is_external && !has_stayed)
        stay.late = TM_MAX(stay.time - TM_NOMINAL_INTERVAL, 0);
    return stay;
}

static void take_sample(struct tm_session *session, struct sampler *sampler, struct thread *thread,
                        struct tm_thread_id id, const struct tm_event *event)
{
    struct tm_process_id process = tm_summary_thread(&session->summary, id)->process;
    int64_t time = tm_whole_microseconds(event->time);
    if (thread->round == sampler->round)
        begin_round(session, process, sampler, time);
    struct sample_time parts = weigh(sampler, thread, time);
    /* A new thread may itself have held up the round of its first sample, and its clock will tell. */
    if (!thread->round && session->clock_log)
        parts.held = sampler->current.held;
    struct tm_tally_key key = tm_place_on(session, id, event, TM_FROM_THREAD_SAMPLES);
    bool managed = tm_thread_sample_is_managed(event);
    struct tm_round_log *log = &session->round_logs.at[process.index];
    bool was_in_last_round = thread->round && thread->round + 1 == sampler->round;
    log->flags_managed_code |= managed && was_in_last_round;
    if (log->keeps_current) { /* few rounds of a long trace are kept */
        bool same_stack = was_in_last_round && thread->stack.index == event->stack.index;
        tm_round_log_add(log, session->pool,
                         (struct tm_round_sample){.site = key.site,
                                                  .managed = managed,
                                                  .was_managed = thread->managed,
                                                  .same_stack = same_stack,
                                                  .arrived = !same_stack && sampler->round > 1});
    }
    if (parts.held && log->hold_ups->keeps_current)
        tm_round_log_add(log->hold_ups, session->pool, (struct tm_round_sample){.site = key.site, .managed = managed});
    if (session->clock_log)
        tm_clock_log_add_stay(session->clock_log, process, stay_of(key, thread, event, parts), time);
    thread->has_paused = false;
    thread->round = sampler->round;
    thread->time = time;
    thread->stack = event->stack;
    thread->managed = managed;
    key.flags = managed ? 0 : TM_TALLY_EXTERNAL;
    tally_sample(session, key, event, parts);
}

static void tally_pause(struct tm_session *session, const struct stop *stop, int64_t end)
{
    int64_t start = tm_whole_microseconds(stop->start);
    struct tm_stretch pause = tm_session_cut(session, start, tm_whole_microseconds(end) - start);
    struct tm_tally_key key = stop->trigger;
    struct tm_process_id process = tm_summary_thread(&session->summary, stop->thread)->process;
    if (!key.site.index) {
        struct tm_route_id route = stop->route;
        if (route.index == TM_ROUTE_NONE)
            route = tm_route_on(session, stop->thread, NULL, TM_FROM_PAUSES);
        key = (struct tm_tally_key){.site = tm_sites_find(&session->sites, process, (struct tm_stack_handle){0}, end),
                                    .thread = stop->thread,
                                    .route = route,
                                    .origin = TM_FROM_PAUSES};
    }
    if (pause.length)
        tm_tally_add(&session->tally, key, pause.start, 1, pause.length);
    end = tm_whole_microseconds(end);
    struct tm_stay stay = {.site = key.site, .thread = key.thread, .time = end - start, .is_pause = true};
    if (session->clock_log)
        tm_clock_log_add_stay(session->clock_log, process, stay, end);
}

static void end_stop(struct tm_session *session, struct sampler *sampler, int64_t time)
{
    const struct stop *stop = &sampler->stop;
    if (stop->thread.index && stop->for_gc && sampler->round) {
        sampler->next.paused = tm_add(sampler->next.paused, time - stop->start);
        tally_pause(session, stop, time);
    } else if (stop->thread.index && !stop->for_gc) {
        sampler->next.suspended = tm_add(sampler->next.suspended, time - stop->start);
    }
    if (stop->thread.index)
        sampler->last_stop_end = time;
    sampler->stop = (struct stop){0};
}

static void begin_stop(struct tm_session *session, struct sampler *sampler, const struct thread *thread,
                       struct tm_thread_id id, int64_t time)
{
    end_stop(session, sampler, time);
    int64_t asked = TM_MAX(thread->suspension_start, sampler->last_stop_end);
    sampler->stop = (struct stop){.thread = id, .for_gc = thread->suspends_for_gc, .start = asked};
    if (thread->suspends_for_gc) {
        sampler->stop.route = sampler->next_pause_route;
        sampler->next_pause_route = (struct tm_route_id){TM_ROUTE_NONE};
        return;
    }
    int64_t waited = TM_MAX(time - asked, 0);
    sampler->next.suspending = tm_add(sampler->next.suspending, take_part(&waited, TM_LONGEST_USUAL_SUSPENDING));
    sampler->next.held = tm_add(sampler->next.held, waited);
    sampler->stop.start = time;
}

static void take_suspension(struct tm_session *session, struct sampler *sampler, struct thread *thread,
                            struct tm_thread_id id, const struct tm_event *event)
{
    enum tm_event_kind kind = event->type->kind;
    uint32_t reason;
    if (kind == TM_EVENT_SUSPEND_BEGIN && tm_gc_reason_parse(event, &reason)) {
        thread->suspends_for_gc = reason == TM_SUSPEND_FOR_GC || reason == TM_SUSPEND_FOR_GC_PREPARATION;
        thread->suspension_start = event->time;
    } else if (kind == TM_EVENT_SUSPEND_END && thread->suspension_start) {
        begin_stop(session, sampler, thread, id, event->time);
        thread->suspension_start = 0;
        thread->has_suspended = true;
        thread->has_paused |= thread->suspends_for_gc;
        if (session->clock_log && !thread->suspends_for_gc && ++thread->other_suspensions >= SUSPENSIONS_OF_SAMPLER)
            tm_summary_thread(&session->summary, id)->name = ".NET Sampler";
    } else if (kind == TM_EVENT_GC_TRIGGERED && sampler->stop.for_gc && sampler->round) {
        sampler->stop.trigger = tm_place_on(session, id, event, TM_FROM_PAUSES);
    } else if (kind == TM_EVENT_GC_TRIGGERED && !sampler->stop.for_gc) {
        sampler->next_pause_route = tm_route_on(session, id, event, TM_FROM_PAUSES);
    } else if (kind == TM_EVENT_RESTART_END) {
        /* A background collection's own thread may restart what another one suspended. */
        bool is_for_another = !thread->has_suspended && sampler->stop.for_gc;
        if (sampler->stop.thread.index == id.index || is_for_another)
            end_stop(session, sampler, event->time);
        thread->has_suspended = false;
    }
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    struct tm_thread_id id = tm_thread_of(session, event);
    struct tm_process_id process = tm_summary_thread(&session->summary, id)->process;
    TM_COVER(session->pool, &state->samplers, process.index);
    TM_COVER(session->pool, &state->threads, id.index);
    if (event->type->kind == TM_EVENT_THREAD_SAMPLE)
        take_sample(session, &state->samplers.at[process.index], &state->threads.at[id.index], id, event);
    else
        take_suspension(session, &state->samplers.at[process.index], &state->threads.at[id.index], id, event);
}

const struct tm_collector tm_thread_sample_collector = {
    .needs = TM_NEED_TOTALS,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_THREAD_SAMPLE, TM_EVENT_SUSPEND_BEGIN, TM_EVENT_SUSPEND_END, TM_EVENT_RESTART_END,
                      TM_EVENT_GC_TRIGGERED),
    .take = take,
};
