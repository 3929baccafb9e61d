/* lock_holders.c: divides each wait for a lock among the stacks of the threads that held the lock meanwhile.
 *
 * The runtime names the owner when a wait starts, and a thread that stops waiting has taken the lock. Either tells all
 * that wait for that lock who holds it now. A holder's sample stands for the time until its next one, and its first
 * also for the start of its turn. So a sample taken just after the lock was let go weighs little.
 *
 * Each lock logs what its holders did, and a wait reads the log when it ends. Turns without a sample
 * share one entry, so the cost of a wait follows the samples of its holders, and not the number of waiters.
 * All this happens when the pass has ended, since only then are the owners known. */
#include "normalize/collect/lock_holders.h"

#include <sys/queue.h>

#include "normalize/collect/lock_log.h"
#include "normalize/collect/lock_owners.h"
#include "normalize/session/collector.h"
#include "normalize/session/open_requests.h"

enum { BUCKETS = 1 << 14, LONGEST_LOG = 256 };

struct share {
    struct tm_tally_key holder; /* without a site if the holder is unknown */
    int64_t time;
};

/* A sample of a lock's holder or, without a site, a change of holder. */
struct entry {
    struct tm_tally_key sample;
    int64_t time;
};

struct wait {
    struct tm_tally_key waiter;
    struct lock *lock; /* NULL once it has ended */
    LIST_ENTRY(wait) of_lock;
    size_t unread;                   /* its next entry in the lock's log */
    struct tm_tally_key last_sample; /* of the holder in this turn; without a site if there is none */
    int64_t start, shared_until;
    bool has_unmapped_owner;
    struct tm_table shares;
};

/* A lock for which threads wait. A wait that does not name its lock has one of its own. */
struct lock {
    struct tm_process_id process;
    uint64_t id;                /* 0 if unknown */
    uint32_t holder_tid;        /* likewise */
    struct tm_site_id acquired; /* see tm_holding */
    TM_VEC(struct entry) log;
    LIST_HEAD(, wait) waits;
    LIST_ENTRY(lock) by_id, by_holder; /* it is in no list for what is unknown */
};
LIST_HEAD(lock_list, lock);

struct state {
    struct tm_lock_log events;
    struct tm_lock_owners owners;
    TM_VEC(struct wait *) waits; /* by thread */
    struct lock_list by_id[BUCKETS], by_holder[BUCKETS];
    TM_VEC(struct lock *) unused;
};

static struct share *share_of(struct tm_session *session, struct wait *wait, struct tm_tally_key holder)
{
    uint32_t known = wait->shares.count;
    struct share *share = tm_table_put(&wait->shares, &holder);
    if (wait->shares.count > known)
        tm_keep_route(session, holder.route);
    return share;
}

static void share_until(struct tm_session *session, struct wait *wait, int64_t time)
{
    int64_t from = TM_MAX(wait->shared_until, session->from), to = TM_MIN(time, session->to);
    share_of(session, wait, wait->last_sample)->time += to > from ? to - from : 0;
    wait->shared_until = TM_MAX(time, wait->shared_until);
}

static void read_log(struct tm_session *session, struct wait *wait)
{
    for (; wait->unread < wait->lock->log.count; wait->unread++) {
        const struct entry *entry = &wait->lock->log.at[wait->unread];
        bool is_sample = entry->sample.site.index;
        if (wait->last_sample.site.index || (!is_sample && entry->time > wait->start))
            share_until(session, wait, entry->time);
        wait->last_sample = entry->sample;
        if (is_sample) /* its route must outlast the log */
            share_of(session, wait, entry->sample);
    }
}

static void clear_log(struct tm_session *session, struct lock *lock)
{
    struct wait *wait;
    LIST_FOREACH(wait, &lock->waits, of_lock) {
        read_log(session, wait);
        wait->unread = 0;
    }
    TM_EACH(const struct entry, entry, &lock->log)
        tm_release_route(session, entry->sample.route);
    lock->log.count = 0;
}

static void add_entry(struct tm_session *session, struct lock *lock, struct entry entry)
{
    if (lock->log.count == LONGEST_LOG)
        clear_log(session, lock);
    tm_keep_route(session, entry.sample.route);
    TM_PUSH(session->pool, &lock->log, entry);
}

/* Whether the log ends with a whole turn that had no sample. The next such turn only moves the time of its end. */
static bool ends_in_unsampled_turn(const struct lock *lock)
{
    size_t count = lock->log.count;
    return count >= 2 && !lock->log.at[count - 1].sample.site.index && !lock->log.at[count - 2].sample.site.index;
}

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
    if (ends_in_unsampled_turn(lock))
        lock->log.at[lock->log.count - 1].time = time;
    else
        add_entry(session, lock, (struct entry){.time = time});
}

static struct lock *open_lock(struct tm_session *session, struct state *state, struct tm_process_id process,
                              uint64_t id)
{
    uint64_t key[] = {id, process.index};
    struct lock_list *bucket = &state->by_id[tm_wide_hash(key, sizeof key).low % BUCKETS];
    struct lock *lock;
    LIST_FOREACH(lock, bucket, by_id)
        if (lock->id == id && lock->process.index == process.index)
            return lock;
    lock = state->unused.count ? state->unused.at[--state->unused.count] : TM_NEW(session->pool, struct lock);
    *lock = (struct lock){.process = process, .id = id, .log = lock->log};
    if (id)
        LIST_INSERT_HEAD(bucket, lock, by_id);
    return lock;
}

static void close_lock(struct tm_session *session, struct state *state, struct lock *lock)
{
    clear_log(session, lock);
    set_holder(state, lock, 0);
    if (lock->id)
        LIST_REMOVE(lock, by_id);
    TM_PUSH(session->pool, &state->unused, lock);
}

static void tally_share(struct tm_session *session, const struct wait *wait, struct tm_tally_key holder, int64_t start,
                        int64_t count, int64_t weight)
{
    if (!holder.site.index)
        holder = (struct tm_tally_key){.site = tm_sites_find(&session->sites, wait->lock->process,
                                                             (struct tm_stack_handle){0}, wait->shared_until),
                                       .leaf = wait->has_unmapped_owner ? TM_HOLDING_UNMAPPED : TM_HOLDING_UNKNOWN,
                                       .origin = TM_FROM_LOCK_HOLDERS};
    struct tm_tally_key waiter = wait->waiter;
    waiter.leaf = holder.leaf;
    tm_tally_add(&session->tally, waiter, start, count, weight);
    tm_tally_add(&session->tally, holder, start, count, weight);
}

/* The shares are scaled to add up to the wait's part of the span. The largest one counts the wait. */
static void tally_wait(struct tm_session *session, const struct wait *wait, struct tm_stretch part)
{
    const struct share *largest = tm_table_row(&wait->shares, 0);
    int64_t shared = 0;
    TM_EACH_ROW(const struct share, share, &wait->shares) {
        shared += share->time;
        if (share->time > largest->time)
            largest = share;
    }
    int64_t start = part.start, left = part.length;
    double scale = (double)left / (double)TM_MAX(shared, 1);
    TM_EACH_ROW(const struct share, share, &wait->shares) {
        int64_t weight = TM_MIN(tm_whole_microseconds(tm_round((double)share->time * scale)), left);
        if (share == largest || !weight)
            continue;
        tally_share(session, wait, share->holder, start, 0, weight);
        start = tm_add(start, weight);
        left -= weight;
    }
    tally_share(session, wait, largest->holder, start, 1, left);
}

/* Returns the lock if others still wait for it, or else NULL. */
static struct lock *close_wait(struct tm_session *session, struct state *state, struct wait *wait, int64_t end,
                               int64_t duration)
{
    read_log(session, wait);
    share_until(session, wait, end);
    struct tm_stretch part = tm_session_cut(session, wait->start, duration);
    if (part.is_in_span)
        tally_wait(session, wait, part);
    tm_release_route(session, wait->waiter.route);
    TM_EACH_ROW(const struct share, share, &wait->shares)
        tm_release_route(session, share->holder.route);
    tm_table_deinit(&wait->shares);
    struct lock *lock = wait->lock;
    wait->lock = NULL;
    LIST_REMOVE(wait, of_lock);
    if (!LIST_EMPTY(&lock->waits))
        return lock;
    close_lock(session, state, lock);
    return NULL;
}

static struct wait *wait_of(struct tm_session *session, struct state *state, struct tm_thread_id thread)
{
    TM_COVER(session->pool, &state->waits, thread.index);
    if (!state->waits.at[thread.index])
        state->waits.at[thread.index] = TM_NEW(session->pool, struct wait);
    return state->waits.at[thread.index];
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
    *wait = (struct wait){
        .waiter = event->place,
        .lock = lock,
        .unread = ends_in_unsampled_turn(lock) ? lock->log.count - 1 : lock->log.count,
        .start = event->time,
        .shared_until = event->time,
        .has_unmapped_owner = event->owner && !owner_tid,
        .shares = tm_table_make(session->pool, sizeof(struct tm_tally_key), sizeof(struct share)),
    };
    tm_keep_route(session, wait->waiter.route);
    LIST_INSERT_HEAD(&lock->waits, wait, of_lock);
}

static void take_stop(struct tm_session *session, struct state *state, const struct tm_lock_event *event)
{
    struct wait *wait = wait_of(session, state, event->place.thread);
    struct lock *lock = close_wait(session, state, wait, event->time, event->duration);
    if (!lock)
        return;
    hand_over(session, state, lock, event->tid, event->time);
    lock->acquired = wait->waiter.site;
}

static void take_sample(struct tm_session *session, struct state *state, const struct tm_lock_event *event)
{
    const struct lock_list *bucket = &state->by_holder[event->tid % BUCKETS];
    struct tm_tally_key sample = event->place;
    struct tm_process_id process = tm_summary_thread(&session->summary, sample.thread)->process;
    struct lock *lock;
    LIST_FOREACH(lock, bucket, by_holder) {
        if (lock->holder_tid != event->tid || lock->process.index != process.index)
            continue;
        sample.leaf = tm_table_index(&session->tally.holdings,
                                     &(struct tm_holding){.sampled = sample.site, .acquired = lock->acquired});
        add_entry(session, lock, (struct entry){.sample = sample, .time = event->time});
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
    tm_lock_log_replay(session, &state->events, replay, state);
    int64_t end = session->stream.last_active;
    TM_EACH(struct wait *, wait, &state->waits)
        if (*wait && (*wait)->lock)
            close_wait(session, state, *wait, end, end - (*wait)->start);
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
