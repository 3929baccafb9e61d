#include "normalize/collect/gc/paused_samples.h"

#include "event/system.h"
#include "normalize/session/place.h"

struct tm_past_pause {
    int64_t begin, end;
    int64_t earlier; /* the sum of the pauses before this one */
};

void tm_paused_samples_add_pause(struct tm_session *session, struct tm_paused_samples *samples, int64_t begin,
                                 int64_t end)
{
    struct tm_past_pause last = {0};
    if (samples->pauses.count)
        last = samples->pauses.at[samples->pauses.count - 1];
    struct tm_past_pause pause = {
        .begin = TM_MAX(begin, last.end), .end = end, .earlier = last.earlier + (last.end - last.begin)};
    if (pause.begin < pause.end)
        TM_PUSH(session->pool, &samples->pauses, pause);
}

static int64_t paused_until(const struct tm_paused_samples *samples, int64_t time)
{
    size_t begun = samples->pauses.count && time > 0 ? TM_COUNT_UP_TO(&samples->pauses, (uint64_t)time) : 0;
    if (!begun)
        return 0;
    const struct tm_past_pause *last = &samples->pauses.at[begun - 1];
    return last->earlier + (TM_MIN(time, last->end) - last->begin);
}

static int64_t paused_part(const struct tm_paused_samples *samples, const struct tm_addition *sample)
{
    return paused_until(samples, tm_add(sample->start, sample->weight)) - paused_until(samples, sample->start);
}

void tm_paused_samples_flush(struct tm_session *session, struct tm_paused_samples *samples)
{
    TM_EACH(const struct tm_addition, sample, &samples->waiting) {
        int64_t paused = paused_part(samples, sample);
        if (paused > 0)
            tm_tally_add(&session->tally, sample->key, sample->start, 1, paused);
    }
    samples->waiting.count = 0;
}

void tm_paused_samples_take(struct tm_session *session, struct tm_paused_samples *samples, const struct tm_event *event,
                            bool is_suspended)
{
    int64_t weight;
    if (!tm_cpu_sample_weight(&session->stream.header, event, &weight))
        return; /* the collector of kernel samples reports the damage */
    struct tm_addition sample = {.start = tm_whole_microseconds(event->time) - weight, .weight = weight};
    if (is_suspended || paused_part(samples, &sample) > 0) {
        struct tm_thread_id thread = tm_thread_of(session, event);
        struct tm_process_id process = tm_summary_thread(&session->summary, thread)->process;
        /* Findings are about all requests, so the key has no route. */
        sample.key = (struct tm_tally_key){.site = tm_sites_find(&session->sites, process, event->stack, event->time),
                                           .thread = thread,
                                           .origin = TM_FROM_PAUSED_CPU_SAMPLES};
        TM_PUSH(session->pool, &samples->waiting, sample);
    }
    if (!is_suspended)
        tm_paused_samples_flush(session, samples);
}
