/* thread_clocks.c: collects the readings of threads' CPU clocks. thread_samples.c adds the samples to their log. */
#include "event/clocks.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

static void take(struct tm_session *session, void *state, const struct tm_event *event)
{
    struct tm_thread_clock clock;
    if (!tm_session_check(session, event, tm_thread_clock_parse(event, &clock)))
        return;
    if (!session->clock_log)
        session->clock_log = tm_clock_log_create(session->pool, session->from, session->to);
    struct tm_thread_id thread = event->tid ? tm_thread_of(session, event) : (struct tm_thread_id){0};
    int64_t time = TM_MAX(tm_whole_microseconds(event->time), 0);
    struct tm_clock_reading reading = {
        .from = clock.interval < time ? tm_whole_microseconds(event->time - clock.interval) : 0,
        .to = time,
        .running = clock.running,
        .runnable = clock.runnable,
    };
    tm_clock_log_add_reading(session->clock_log, tm_process_of(session, event), thread, reading);
}

static void finish(struct tm_session *session, void *state)
{
    if (session->clock_log)
        tm_clock_log_finish(session->clock_log);
}

const struct tm_collector tm_thread_clock_collector = {
    .needs = TM_NEED_TOTALS,
    .kinds = TM_KINDS(TM_EVENT_THREAD_CLOCK),
    .take = take,
    .finish = finish,
};
