/* lock_holders.c: divides each wait for a lock among the stacks of the threads that held the lock meanwhile.
 *
 * The runtime names the owner when a wait starts, and a thread that stops waiting has taken the lock. Either tells all
 * that wait for that lock who holds it now, and lock_turns.h charges the holders. All this happens when the pass has
 * ended, since only then are the owners known. */
#include "normalize/collect/lock_holders.h"

#include <inttypes.h>
#include <sys/queue.h>

#include "normalize/collect/lock_log.h"
#include "normalize/collect/lock_owners.h"
#include "normalize/collect/lock_turns.h"
#include "normalize/session/collector.h"
#include "normalize/session/open_requests.h"

enum { BUCKETS = 1 << 14 };
enum { PAIRING_STEPS = 4000000, PAIRING_STEPS_PER_EVENT = 16 };
/* A sample is entered in each lock that its thread holds, so many of both would cost their product. Those past the
 * first few locks share one allowance. */
enum { LOCKS_OF_ANY_SAMPLE = 8, FURTHER_LOCKS = 1000000, FURTHER_LOCKS_PER_EVENT = 4 };

struct wait {
    struct tm_lock_wait facts;
    struct lock *lock; /* NULL once it has ended */
    TAILQ_ENTRY(wait) of_lock;
};

/* A lock for which threads wait. A wait that does not name its lock has one of its own. */
struct lock {
    uint64_t id;                /* 0 if unknown */
    uint32_t holder_tid;        /* likewise */
    struct tm_site_id acquired; /* see tm_holding */
    struct tm_lock_turns turns;
    TAILQ_HEAD(, wait) waits;          /* the oldest first */
    LIST_ENTRY(lock) by_id, by_holder; /* it is in no list for what is unknown */
};
LIST_HEAD(lock_list, lock);

struct state {
    struct tm_lock_log events;
    struct tm_lock_owners owners;
    TM_VEC(struct wait *) waits; /* by thread */
    struct lock_list by_id[BUCKETS], by_holder[BUCKETS];
    TM_VEC(struct lock *) unused;
    struct tm_pairing_limit pairing;
    uint64_t further_locks_left, cut_samples;
};

static void set_holder(struct state *state, struct lock *lock, uint32_t tid)
{
    if (lock->holder_tid)
        LIST_REMOVE(lock, by_holder);
    lock->holder_tid = tid;
    if (tid)
        LIST_INSERT_HEAD(&state->by_holder[tid % BUCKETS], lock, by_holder);
}

static void hand_over(struct tm_session *session, struct state *state, struct lock *lock, uint32_t tid, int64_t time)
{
    if (lock->holder_tid == tid)
        return;
    set_holder(state, lock, tid);
    tm_lock_turns_hand_over(session, &lock->turns, time);
}

static struct lock *open_lock(struct tm_session *session, struct state *state, struct tm_process_id process,
                              uint64_t id)
{
    uint64_t key[] = {id, process.index};
    struct lock_list *bucket = &state->by_id[tm_wide_hash(key, sizeof key).low % BUCKETS];
    struct lock *lock;
    LIST_FOREACH(lock, bucket, by_id)
        if (lock->id == id && lock->turns.process.index == process.index)
            return lock;
    lock = state->unused.count ? state->unused.at[--state->unused.count] : TM_NEW(session->pool, struct lock);
    *lock = (struct lock){.id = id, .turns = lock->turns};
    lock->turns.process = process;
    TAILQ_INIT(&lock->waits);
    if (id)
        LIST_INSERT_HEAD(bucket, lock, by_id);
    return lock;
}

static void close_lock(struct tm_session *session, struct state *state, struct lock *lock)
{
    tm_lock_turns_close(session, &lock->turns);
    set_holder(state, lock, 0);
    if (lock->id)
        LIST_REMOVE(lock, by_id);
    TM_PUSH(session->pool, &state->unused, lock);
}

/* Returns the lock if others still wait for it, or else NULL. */
static struct lock *close_wait(struct tm_session *session, struct state *state, struct wait *wait, int64_t end,
                               int64_t duration)
{
    struct lock *lock = wait->lock;
    wait->facts.end = end;
    wait->facts.duration = duration;
    tm_lock_turns_add_wait(session, &lock->turns, &wait->facts, &state->pairing);
    wait->lock = NULL;
    TAILQ_REMOVE(&lock->waits, wait, of_lock);
    if (TAILQ_EMPTY(&lock->waits)) {
        close_lock(session, state, lock);
        return NULL;
    }
    tm_lock_turns_trim(session, &lock->turns, &TAILQ_FIRST(&lock->waits)->facts);
    return lock;
}

static struct wait *wait_of(struct tm_session *session, struct state *state, struct tm_thread_id thread)
{
    TM_COVER(session->pool, &state->waits, thread.index);
    if (!state->waits.at[thread.index])
        state->waits.at[thread.index] = TM_NEW(session->pool, struct wait);
    return state->waits.at[thread.index];
}

static struct tm_tally_key final_place(const struct tm_session *session, const struct tm_lock_event *event)
{
    struct tm_tally_key place = event->place;
    place.route = tm_final_route(session, place.route);
    return place;
}

static void take_start(struct tm_session *session, struct state *state, const struct tm_lock_event *event)
{
    struct tm_thread_id thread = event->place.thread;
    struct wait *wait = wait_of(session, state, thread);
    if (wait->lock) /* its stop was lost */
        close_wait(session, state, wait, event->time, 0);
    struct tm_process_id process = tm_summary_thread(&session->summary, thread)->process;
    uint32_t owner_tid = tm_lock_owner_tid(session, &state->owners, process, event->owner, event->time);
    struct lock *lock = open_lock(session, state, process, event->lock);
    hand_over(session, state, lock, owner_tid, event->time);
    lock->acquired = (struct tm_site_id){0};
    wait->lock = lock;
    wait->facts = (struct tm_lock_wait){.waiter = final_place(session, event),
                                        .first_entry = tm_lock_turns_next(&lock->turns),
                                        .start = event->time,
                                        .has_unmapped_owner = event->owner && !owner_tid};
    lock->turns.has_unmapped_owner |= wait->facts.has_unmapped_owner;
    TAILQ_INSERT_TAIL(&lock->waits, wait, of_lock);
}

static void take_stop(struct tm_session *session, struct state *state, const struct tm_lock_event *event)
{
    struct wait *wait = wait_of(session, state, event->place.thread);
    struct lock *lock = close_wait(session, state, wait, event->time, event->duration);
    if (!lock)
        return;
    hand_over(session, state, lock, event->tid, event->time);
    lock->acquired = wait->facts.waiter.site;
}

static void take_sample(struct tm_session *session, struct state *state, const struct tm_lock_event *event)
{
    const struct lock_list *bucket = &state->by_holder[event->tid % BUCKETS];
    struct tm_tally_key sample = final_place(session, event);
    struct tm_process_id process = tm_summary_thread(&session->summary, sample.thread)->process;
    struct lock *lock;
    size_t visited = 0;
    LIST_FOREACH(lock, bucket, by_holder) {
        if (++visited > LOCKS_OF_ANY_SAMPLE) {
            if (!state->further_locks_left) {
                state->cut_samples++;
                return;
            }
            state->further_locks_left--;
        }
        if (lock->holder_tid != event->tid || lock->turns.process.index != process.index)
            continue;
        sample.leaf = tm_table_index(&session->tally.holdings,
                                     &(struct tm_holding){.sampled = sample.site, .acquired = lock->acquired});
        tm_lock_turns_sample(session, &lock->turns, sample, event->time);
    }
}

static void replay(struct tm_session *session, void *state, const struct tm_lock_event *event)
{
    if (event->kind == TM_LOCK_WAIT_START)
        take_start(session, state, event);
    else if (event->kind == TM_LOCK_WAIT_STOP)
        take_stop(session, state, event);
    else
        take_sample(session, state, event);
}

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    state->owners = tm_lock_owners_make(session->pool);
    session->tally.holdings = tm_table_make(session->pool, sizeof(struct tm_holding), sizeof(struct tm_holding));
    for (uint32_t row = TM_HOLDING_UNKNOWN; row <= TM_HOLDING_UNMAPPED; row++) /* keys that differ, without a sample */
        tm_table_put(&session->tally.holdings, &(struct tm_holding){.acquired = {row}});
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    if (event->type->kind == TM_EVENT_MANAGED_THREAD)
        tm_lock_owners_learn(session, &state->owners, event);
    else
        tm_lock_log_add(session, &state->events, event);
}

/* A wait that outlasts the trace counts up to its end. */
static void finish(struct tm_session *session, void *context)
{
    struct state *state = context;
    uint64_t events = 0;
    TM_EACH(struct tm_event_type *, type, &session->stream.types)
        events += (*type)->count;
    state->pairing.steps_left = PAIRING_STEPS + PAIRING_STEPS_PER_EVENT * events;
    state->further_locks_left = FURTHER_LOCKS + FURTHER_LOCKS_PER_EVENT * events;
    tm_lock_log_replay(session, &state->events, replay, state);
    int64_t end = session->stream.last_active;
    TM_EACH(struct wait *, wait, &state->waits)
        if (*wait && (*wait)->lock)
            close_wait(session, state, *wait, end, end - (*wait)->facts.start);
    if (state->cut_samples)
        tm_warn(session->stream.notes,
                "threads hold too many awaited locks at once, so %" PRIu64 " samples count for only %d locks each, and "
                "the other locks show an earlier stack or an unknown holder; record for a shorter time",
                state->cut_samples, LOCKS_OF_ANY_SAMPLE);
    if (state->pairing.undivided_waits)
        tm_warn(session->stream.notes,
                "there are too many pairs of a wait and a holder's stack, so %" PRIu64 " long waits are each shown "
                "under one holder; -p lock-holders divides them all",
                state->pairing.undivided_waits);
}

const struct tm_collector tm_lock_holder_collector = {
    .needs = TM_NEED_LOCK_HOLDERS,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_CONTENTION_START, TM_EVENT_CONTENTION_STOP, TM_EVENT_THREAD_SAMPLE, TM_EVENT_CPU_SAMPLE,
                      TM_EVENT_UNIVERSAL_CPU, TM_EVENT_MANAGED_THREAD),
    .start = start,
    .take = take,
    .finish = finish,
};
