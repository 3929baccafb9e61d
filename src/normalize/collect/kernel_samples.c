/* kernel_samples.c: collects the kernel's CPU samples, each with the time that it stands for. */
#include <inttypes.h>

#include "event/system.h"
#include "names/known_frames.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

static const double least_notable_loss = 1; /* percent */

struct state {
    /* For the next sample; 0 until an event has told. The header has that of the last sample, so a recorder that puts
     * the machine's interval back as it stops changes nothing. */
    int64_t interval;
    int64_t samples, lost_samples;
};

static void take_sample(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    state->samples++;
    if (event->type->kind == TM_EVENT_CPU_SAMPLE && state->interval)
        session->stream.header.sample_interval = state->interval;
    int64_t weight = 0;
    if (!tm_session_check(session, event, tm_cpu_sample_weight(&session->stream.header, event, &weight)))
        return;
    if (!event->tid || !tm_session_covers(session, event->time)) /* thread 0 is idle */
        return;
    struct tm_tally_key key = tm_place_of(session, event, TM_FROM_CPU_SAMPLES);
    const struct tm_thread *thread = tm_summary_thread(&session->summary, key.thread);
    if (tm_is_recorder_thread(thread->name))
        key.flags = TM_TALLY_RECORDER;
    struct tm_process *process = tm_summary_process(&session->summary, thread->process);
    process->cpu_time = tm_add(process->cpu_time, weight);
    tm_tally_add(&session->tally, key, tm_whole_microseconds(event->time) - weight, 1, weight);
}

/* Some logs give the interval only at their end, so the first such event also tells that of the samples before it. */
static void reweigh(struct tm_session *session, int64_t old, int64_t interval)
{
    struct tm_tally *tally = &session->tally;
    tm_tally_flush(tally);
    TM_EACH_ROW(struct tm_total, total, &tally->totals) {
        if (total->key.origin == TM_FROM_CPU_SAMPLES)
            total->weight = total->count * interval;
        else if (total->key.origin == TM_FROM_PAUSED_CPU_SAMPLES) /* parts of samples */
            total->weight = tm_round((double)total->weight / (double)old * (double)interval);
    }
    TM_EACH(tm_runs, runs, &tally->timelines)
        TM_EACH(struct tm_run, run, runs)
            if (((const struct tm_total *)tm_table_row(&tally->totals, run->sample))->key.origin == TM_FROM_CPU_SAMPLES)
                run->weight = run->count * interval;
    TM_EACH(struct tm_process, process, &session->summary.processes)
        process->cpu_time = process->cpu_time / old * interval;
}

static void take_interval(struct tm_session *session, struct state *state, struct tm_sample_intervals said)
{
    int64_t *current = &session->stream.header.sample_interval;
    int64_t before = tm_whole_microseconds(said.before), after = tm_whole_microseconds(said.after);
    if (!state->interval && before) {
        if (before != *current)
            reweigh(session, *current, before);
        *current = state->interval = before;
    }
    if (after)
        state->interval = after;
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    if (event->type->kind == TM_EVENT_SAMPLE_INTERVAL)
        take_interval(session, state, tm_sample_intervals_of(event));
    else if (event->type->kind == TM_EVENT_LOST_SAMPLES)
        state->lost_samples = tm_add(state->lost_samples, tm_size(tm_u64_at(event->payload, 0)));
    else
        take_sample(session, state, event);
}

static void finish(struct tm_session *session, void *context)
{
    const struct state *state = context;
    int64_t all = tm_add(state->lost_samples, state->samples);
    double percent = tm_percent(state->lost_samples, all);
    if (percent >= least_notable_loss)
        tm_warn_loss(session->stream.notes,
                     tm_format(session->pool,
                               "the kernel lost %" PRId64
                               " CPU samples (%.1f%%), so cpu lacks their stacks; record with a lower --rate",
                               state->lost_samples, percent));
}

const struct tm_collector tm_sample_collector = {
    .needs = TM_NEED_TOTALS,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_UNIVERSAL_CPU, TM_EVENT_CPU_SAMPLE, TM_EVENT_PERF_CPU, TM_EVENT_SAMPLE_INTERVAL,
                      TM_EVENT_LOST_SAMPLES),
    .take = take,
    .finish = finish,
};
