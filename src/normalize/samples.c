/* samples.c: collects thread samples and CPU samples, each with the time that it stands for. */
#include "event/clr.h"
#include "event/system.h"
#include "normalize/collector.h"
#include "normalize/place.h"

/* A gap this much longer than usual means that no thread was being sampled, not that the sampler was held up. */
enum { LONGEST_HOLD_UP = 500000000, HOLD_UP_FACTOR = 20 };

/* The sampler of a process visits its threads in rounds. A round ends when a thread comes up again. */
struct sampler {
    uint64_t round;
    int64_t round_start, usual_gap;
};

struct visit {
    uint64_t round; /* 0 if never */
    int64_t time;
};

struct state {
    TM_VEC(struct sampler) samplers; /* by process */
    TM_VEC(struct visit) visits;     /* by thread */
    bool interval_known;
};

static bool is_believable(const struct sampler *sampler, int64_t gap)
{
    return gap <= LONGEST_HOLD_UP || gap / HOLD_UP_FACTOR <= sampler->usual_gap;
}

/* The time since the thread's sample in the round before; if it had none there, the usual gap between rounds. */
static int64_t weigh(struct tm_session *session, struct state *state, uint32_t thread, int64_t time)
{
    uint32_t process = session->summary.threads.at[thread].process;
    TM_COVER(session->pool, &state->samplers, process);
    TM_COVER(session->pool, &state->visits, thread);
    struct sampler *sampler = &state->samplers.at[process];
    struct visit *visit = &state->visits.at[thread];
    if (!sampler->round) {
        *sampler = (struct sampler){1, time, tm_whole_microseconds(session->stream.header.sample_interval)};
    } else if (visit->round == sampler->round) {
        int64_t gap = time - sampler->round_start;
        if (gap > 0 && is_believable(sampler, gap))
            sampler->usual_gap = sampler->round == 1 ? gap : tm_whole_microseconds((3 * sampler->usual_gap + gap) / 4);
        sampler->round++;
        sampler->round_start = time;
    }
    int64_t gap = TM_MAX(time - visit->time, 0), weight = gap;
    if (!visit->round)
        weight = sampler->usual_gap;
    else if (visit->round + 1 != sampler->round || !is_believable(sampler, gap))
        weight = TM_MIN(gap, sampler->usual_gap);
    *visit = (struct visit){sampler->round, time};
    return weight;
}

static void take_thread_sample(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    uint32_t thread = tm_thread_of(session, event);
    int64_t time = tm_whole_microseconds(event->time), weight = weigh(session, state, thread, time);
    if (!tm_session_covers(session, event->time))
        return;
    struct tm_tally_key key = tm_place_on(session, thread, event, TM_FROM_THREAD_SAMPLES);
    key.flags = tm_thread_sample_is_managed(event) ? 0 : TM_TALLY_EXTERNAL;
    tm_tally_add(&session->tally, key, time - weight, 1, weight);
}

static void add_cpu_sample(struct tm_session *session, const struct tm_event *event, int64_t weight)
{
    if (!event->tid || !tm_session_covers(session, event->time)) /* thread 0 is idle */
        return;
    struct tm_tally_key key = tm_place_of(session, event, TM_FROM_CPU_SAMPLES);
    struct tm_process *process = &session->summary.processes.at[session->summary.threads.at[key.thread].process];
    weight = tm_whole_microseconds(weight);
    process->cpu_time = tm_add(process->cpu_time, weight);
    tm_tally_add(&session->tally, key, tm_whole_microseconds(event->time) - weight, 1, weight);
}

/* Some logs give the interval only at their end, so the first one also holds for the samples before it. */
static void reweigh(struct tm_session *session, int64_t old, int64_t interval)
{
    struct tm_tally *tally = &session->tally;
    tm_tally_settle(tally);
    TM_EACH_ROW(struct tm_total, total, &tally->totals)
        if (total->key.origin == TM_FROM_CPU_SAMPLES)
            total->weight = total->count * interval;
    TM_EACH(tm_runs, runs, &tally->timelines)
        TM_EACH(struct tm_run, run, runs)
            if (((const struct tm_total *)tm_table_row(&tally->totals, run->sample))->key.origin == TM_FROM_CPU_SAMPLES)
                run->weight = run->count * interval;
    TM_EACH(struct tm_process, process, &session->summary.processes)
        process->cpu_time = process->cpu_time / old * interval;
}

static void take_interval(struct tm_session *session, struct state *state, int64_t interval)
{
    int64_t *current = &session->stream.header.sample_interval;
    interval = tm_whole_microseconds(interval);
    if (!interval)
        return;
    if (!state->interval_known && interval != *current)
        reweigh(session, *current, interval);
    state->interval_known = true;
    *current = interval;
}

static void take_universal_sample(struct tm_session *session, const struct tm_event *event)
{
    int64_t value;
    if (tm_session_check(session, event, tm_universal_value_parse(event, &value)))
        add_cpu_sample(session, event, tm_universal_sample_time(&session->stream.header, value));
}

static void take(struct tm_session *session, void *state, const struct tm_event *event)
{
    if (event->type->kind == TM_EVENT_THREAD_SAMPLE)
        take_thread_sample(session, state, event);
    else if (event->type->kind == TM_EVENT_CPU_SAMPLE)
        add_cpu_sample(session, event, session->stream.header.sample_interval);
    else if (event->type->kind == TM_EVENT_SAMPLE_INTERVAL)
        take_interval(session, state, tm_sample_interval(event));
    else
        take_universal_sample(session, event);
}

const struct tm_collector tm_sample_collector = {
    .needs = TM_NEED_TOTALS,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_THREAD_SAMPLE, TM_EVENT_UNIVERSAL_CPU, TM_EVENT_CPU_SAMPLE, TM_EVENT_SAMPLE_INTERVAL),
    .take = take,
};
