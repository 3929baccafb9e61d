#include "normalize/collect/lock_log.h"

#include "event/clr.h"
#include "normalize/collect/waits.h"
#include "normalize/session/place.h"

enum { EVENTS_PER_BLOCK = 1 << 15 };

struct tm_lock_log_thread {
    bool is_waiting;
    struct tm_process_id process; /* in whose `open_waits` it counts */
    int64_t wait_start;
    struct tm_tally_key last_sample;
    uint64_t changes_at_last_sample;
};

/* Where no temporary file can be written, the log grows in memory. */
static void append(struct tm_session *session, struct tm_lock_log *log, struct tm_lock_event event)
{
    tm_keep_route(session, event.place.route);
    TM_PUSH(session->pool, &log->recent, event);
    if (log->recent.count < EVENTS_PER_BLOCK || log->cannot_spool)
        return;
    struct tm_error ignored;
    log->spool.pool = session->pool;
    log->cannot_spool = !tm_spool_write(&log->spool, log->recent.at, EVENTS_PER_BLOCK * sizeof event, &ignored);
    if (!log->cannot_spool)
        log->recent.count = 0;
}

static void add_start(struct tm_session *session, struct tm_lock_log *log, struct tm_thread_id id,
                      const struct tm_event *event)
{
    struct tm_lock_log_thread *thread = &log->threads.at[id.index];
    if (!thread->is_waiting) {
        thread->process = tm_summary_thread(&session->summary, id)->process;
        TM_COVER(session->pool, &log->open_waits, thread->process.index);
        log->open_waits.at[thread->process.index]++;
    }
    thread->is_waiting = true;
    thread->wait_start = event->time;
    log->changes++;
    struct tm_contention contention = tm_contention_of(event);
    append(session, log,
           (struct tm_lock_event){.kind = TM_LOCK_WAIT_START,
                                  .time = event->time,
                                  .lock = contention.lock,
                                  .place = tm_place_on(session, id, event, TM_FROM_HELD_WAITS),
                                  .tid = event->tid,
                                  .owner = contention.owner_tid});
}

static void add_stop(struct tm_session *session, struct tm_lock_log *log, struct tm_thread_id id,
                     const struct tm_event *event)
{
    struct tm_lock_log_thread *thread = &log->threads.at[id.index];
    if (!thread->is_waiting)
        return;
    thread->is_waiting = false;
    log->open_waits.at[thread->process.index]--;
    log->changes++;
    append(session, log,
           (struct tm_lock_event){.kind = TM_LOCK_WAIT_STOP,
                                  .time = event->time,
                                  .duration = tm_lock_wait_duration(event, thread->wait_start),
                                  .place = {.thread = id},
                                  .tid = event->tid});
}

/* A sample stands for the time until its thread's next, so one that repeats the last within the same waits says
 * nothing. */
static void add_sample(struct tm_session *session, struct tm_lock_log *log, struct tm_thread_id id,
                       const struct tm_event *event)
{
    struct tm_process_id process = tm_summary_thread(&session->summary, id)->process;
    if (process.index >= log->open_waits.count || !log->open_waits.at[process.index])
        return;
    struct tm_lock_log_thread *thread = &log->threads.at[id.index];
    struct tm_tally_key place = tm_place_on(session, id, event, TM_FROM_LOCK_HOLDERS);
    if (thread->changes_at_last_sample == log->changes && memcmp(&thread->last_sample, &place, sizeof place) == 0)
        return;
    thread->last_sample = place;
    thread->changes_at_last_sample = log->changes;
    append(session, log,
           (struct tm_lock_event){.kind = TM_LOCK_SAMPLE, .time = event->time, .place = place, .tid = event->tid});
}

void tm_lock_log_add(struct tm_session *session, struct tm_lock_log *log, const struct tm_event *event)
{
    enum tm_event_kind kind = event->type->kind;
    bool is_sample = kind != TM_EVENT_CONTENTION_START && kind != TM_EVENT_CONTENTION_STOP;
    if (is_sample && (!log->changes || !event->tid || !event->stack.index))
        return;
    struct tm_thread_id thread = tm_thread_of(session, event);
    TM_COVER(session->pool, &log->threads, thread.index);
    if (is_sample)
        add_sample(session, log, thread, event);
    else if (kind == TM_EVENT_CONTENTION_START)
        add_start(session, log, thread, event);
    else
        add_stop(session, log, thread, event);
}

void tm_lock_log_replay(struct tm_session *session, struct tm_lock_log *log,
                        void (*take)(struct tm_session *, void *state, const struct tm_lock_event *), void *state)
{
    struct tm_pool *scratch = tm_pool_child(session->pool);
    struct tm_source *spooled =
        tm_source_of_region(scratch, (struct tm_region){.fd = log->spool.fd, .size = log->spool.size});
    struct tm_lock_event event;
    while (tm_source_read(spooled, (uint8_t *)&event, sizeof event) == sizeof event) {
        take(session, state, &event);
        tm_release_route(session, event.place.route);
    }
    if (spooled->offset < log->spool.size)
        tm_warn_loss(session->stream.notes, "a temporary file could not be read back, so waits for locks are missing; "
                                            "set TMPDIR to another folder");
    tm_pool_destroy(scratch);
    TM_EACH(const struct tm_lock_event, recent, &log->recent) {
        take(session, state, recent);
        tm_release_route(session, recent->place.route);
    }
    tm_release(session->pool, log->recent.at);
}
