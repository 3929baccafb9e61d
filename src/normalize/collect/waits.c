/* waits.c: collects waits for locks and on wait handles. The start has the stack, and the thread's next stop ends it.
 */
#include "normalize/collect/waits.h"

#include "event/clr.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

/* A measured wait that is this much longer than the time between its events is damage. */
enum { LARGEST_EXCESS = 2000000000 };

struct wait {
    struct tm_tally_key key; /* without a site if there is no wait */
    int64_t start;
    bool names_owner;
};

struct state {
    TM_VEC(struct wait) open; /* two for each thread, since a lock may wait on a handle */
};

int64_t tm_lock_wait_duration(const struct tm_event *stop, int64_t start)
{
    int64_t measured = tm_contention_duration(stop), elapsed = stop->time - start;
    return measured == TM_UNKNOWN || measured > elapsed + LARGEST_EXCESS ? elapsed : measured;
}

static void close_wait(struct tm_session *session, struct wait *wait, int64_t duration)
{
    if (!wait->key.site.index)
        return;
    struct tm_stretch part = tm_session_cut(session, wait->start, duration);
    if (part.is_in_span) {
        tm_tally_add(&session->tally, wait->key, part.start, 1, part.length);
        session->names_lock_owners |= wait->names_owner;
    }
    tm_release_route(session, wait->key.route);
    wait->key.site.index = 0;
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    enum tm_event_kind kind = event->type->kind;
    bool lock = kind == TM_EVENT_CONTENTION_START || kind == TM_EVENT_CONTENTION_STOP;
    struct tm_thread_id thread = tm_thread_of(session, event);
    size_t index = 2 * (size_t)thread.index + lock;
    TM_COVER(session->pool, &state->open, index);
    struct wait *wait = &state->open.at[index];
    if (kind == TM_EVENT_CONTENTION_START || kind == TM_EVENT_WAIT_START) {
        close_wait(session, wait, 0); /* its stop was lost */
        *wait = (struct wait){.key = tm_place_on(session, thread, event, lock ? TM_FROM_CONTENTION : TM_FROM_WAITS),
                              .start = event->time,
                              .names_owner = lock && tm_contention_of(event).owner_tid};
        tm_keep_route(session, wait->key.route);
        return;
    }
    close_wait(session, wait, lock ? tm_lock_wait_duration(event, wait->start) : event->time - wait->start);
}

/* A wait that outlasts the trace, as in a deadlock, counts up to its end. */
static void finish(struct tm_session *session, void *context)
{
    struct state *state = context;
    TM_EACH(struct wait, wait, &state->open)
        close_wait(session, wait, session->stream.last_active - wait->start);
}

const struct tm_collector tm_wait_collector = {
    .needs = TM_NEED_TOTALS,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_CONTENTION_START, TM_EVENT_CONTENTION_STOP, TM_EVENT_WAIT_START, TM_EVENT_WAIT_STOP),
    .take = take,
    .finish = finish,
};
