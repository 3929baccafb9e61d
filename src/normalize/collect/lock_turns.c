#include "normalize/collect/lock_turns.h"

#include "normalize/collect/held_times.h"
#include "normalize/collect/lock_holders.h"

enum { FEWEST_TO_SWEEP = 256 };
enum { MOST_OF_SHORT_WAIT = 64 }; /* entries, or steps; such a wait is always divided */

/* A sample of the holder or, without a site, a change of holder. */
struct tm_lock_entry {
    int64_t time; /* by clock_of */
    struct tm_tally_key sample;
};

/* At `time` the queue grows by `waiters`, and whoever holds the lock then is charged `count` and `weight`. */
struct tm_queue_change {
    int64_t time, weight;
    int32_t waiters, count;
};

/* It stands still outside --from and --to. */
static int64_t clock_of(const struct tm_session *session, int64_t time)
{
    return tm_whole_microseconds(TM_MAX(TM_MIN(TM_MAX(time, session->from), session->to), 0));
}

static bool is_sample(const struct tm_lock_turns *turns, size_t index)
{
    return index < turns->log.count && turns->log.at[index].sample.site.index;
}

static int64_t time_of(const struct tm_lock_turns *turns, size_t index)
{
    return index < turns->log.count ? turns->log.at[index].time : INT64_MAX;
}

static void add_entry(struct tm_session *session, struct tm_lock_turns *turns, struct tm_tally_key sample, int64_t time)
{
    int64_t last = turns->log.count ? turns->log.at[turns->log.count - 1].time : 0;
    TM_PUSH(session->pool, &turns->log,
            (struct tm_lock_entry){.time = TM_MAX(clock_of(session, time), last), .sample = sample});
}

/* Whether the log ends with a whole turn that had no sample. The next such turn only moves the time of its end. */
static bool ends_in_unsampled_turn(const struct tm_lock_turns *turns)
{
    size_t count = turns->log.count;
    return count >= 2 && !is_sample(turns, count - 1) && !is_sample(turns, count - 2);
}

void tm_lock_turns_sample(struct tm_session *session, struct tm_lock_turns *turns, struct tm_tally_key sample,
                          int64_t time)
{
    add_entry(session, turns, sample, time);
}

void tm_lock_turns_hand_over(struct tm_session *session, struct tm_lock_turns *turns, int64_t time)
{
    if (ends_in_unsampled_turn(turns))
        turns->log.count--;
    add_entry(session, turns, (struct tm_tally_key){0}, time);
}

size_t tm_lock_turns_next(const struct tm_lock_turns *turns)
{
    return turns->dropped + turns->log.count - (ends_in_unsampled_turn(turns) ? 1 : 0);
}

/* The holder in the time that leads up to the entry `next`, for a wait that saw the entries from `first` on. It has no
 * site if it is unknown. */
static struct tm_tally_key holder_before(const struct tm_lock_turns *turns, size_t first, size_t next,
                                         bool has_unmapped_owner)
{
    if (next > first && is_sample(turns, next - 1))
        return turns->log.at[next - 1].sample;
    if (is_sample(turns, next))
        return turns->log.at[next].sample;
    return (struct tm_tally_key){.leaf = has_unmapped_owner ? TM_HOLDING_UNMAPPED : TM_HOLDING_UNKNOWN,
                                 .origin = TM_FROM_LOCK_HOLDERS};
}

static void charge_holder(struct tm_session *session, const struct tm_lock_turns *turns, struct tm_tally_key holder,
                          struct tm_extent extent)
{
    if (!extent.count && !extent.weight)
        return;
    struct tm_tally *tally = &session->tally;
    if (!holder.site.index)
        holder.site = tm_sites_find(&session->sites, turns->process, (struct tm_stack_handle){0}, extent.start);
    tm_tally_add(tally, holder, extent.start, extent.count, extent.weight);
    if (!(session->options.needs & TM_NEED_EXTENTS))
        return;
    if (!tally->by_thread)
        holder.thread = (struct tm_thread_id){0};
    extent.sample = tm_table_index(&tally->totals, &holder);
    TM_PUSH(session->pool, &tally->extents, extent);
}

/* The part of a wait that lies in the span, by clock_of. It counts for the holder at its middle, who also gets what
 * the runtime measured beyond the time between its events. */
struct counted_wait {
    int64_t start, middle, end, excess;
    size_t first; /* in the log */
};

/* These totals get no timeline, since it would have a run for each sample of each wait. */
static void add_held_wait(struct tm_session *session, const struct tm_lock_wait *wait, struct tm_held_time held,
                          int64_t count)
{
    if (!count && !held.time)
        return;
    struct tm_tally_key key = wait->waiter;
    key.leaf = held.holding == TM_HOLDING_UNKNOWN && wait->has_unmapped_owner ? TM_HOLDING_UNMAPPED : held.holding;
    if (!session->tally.by_thread)
        key.thread = (struct tm_thread_id){0};
    struct tm_total *total = tm_table_put(&session->tally.totals, &key);
    total->count = tm_add(total->count, count);
    total->weight = tm_add(total->weight, held.time);
}

static uint32_t holding_before(const struct tm_lock_turns *turns, size_t first, size_t next)
{
    return holder_before(turns, first, next, false).leaf;
}

/* The first entry from `first` on that is later than `time`, or the number of entries. */
static size_t first_after(const struct tm_lock_turns *turns, size_t first, int64_t time)
{
    size_t count = TM_COUNT_UP_TO(&turns->log, (uint64_t)time); /* clock_of is never negative */
    return TM_MAX(first, count);
}

/* Stretch N is the time from entry N to the next. The sums then cover the stretches before `end`. */
static const struct tm_held_times *sum_stretches(struct tm_session *session, struct tm_lock_turns *turns, size_t end)
{
    if (!turns->sums)
        turns->sums = tm_held_times_create(session->pool);
    for (size_t i = turns->sums->count; i < end; i++)
        tm_held_times_append(turns->sums, (struct tm_held_time){.holding = holding_before(turns, 0, i + 1),
                                                                .time = time_of(turns, i + 1) - time_of(turns, i)});
    return turns->sums;
}

static void forget_sums(struct tm_lock_turns *turns)
{
    if (turns->sums)
        tm_pool_destroy(turns->sums->pool);
    turns->sums = NULL;
}

/* Charges the part of the wait that lies from `from` to `to`, with a step for each entry. */
static void charge_stretches(struct tm_session *session, const struct tm_lock_turns *turns,
                             const struct tm_lock_wait *wait, int64_t from, int64_t to)
{
    size_t first = wait->first_entry - turns->dropped;
    for (size_t next = first_after(turns, first, from); from < to; next++) {
        int64_t length = TM_MIN(time_of(turns, next), to) - from;
        add_held_wait(session, wait,
                      (struct tm_held_time){.holding = holding_before(turns, first, next), .time = length}, 0);
        from += length;
    }
}

/* This takes a step for each entry that the wait saw, or for each holder of the lock if those are fewer. */
static void charge_waiter(struct tm_session *session, struct tm_lock_turns *turns, const struct tm_lock_wait *wait,
                          struct counted_wait counted, struct tm_pairing_limit *limit)
{
    size_t middle = counted.start == counted.end ? counted.first : first_after(turns, counted.first, counted.middle);
    struct tm_held_time at_middle = {.holding = holding_before(turns, counted.first, middle), .time = counted.excess};
    add_held_wait(session, wait, at_middle, 1);

    size_t first = first_after(turns, counted.first, counted.start), end = first_after(turns, first, counted.end);
    if (end - first <= MOST_OF_SHORT_WAIT) {
        charge_stretches(session, turns, wait, counted.start, counted.end);
        return;
    }
    size_t last = end - 2; /* the log's last entry may still move, so no sum reaches it */
    const struct tm_held_times *sums = sum_stretches(session, turns, last);
    size_t steps = TM_MIN(last - first, sums->holders.count);
    if (steps > MOST_OF_SHORT_WAIT && steps > limit->steps_left) {
        limit->undivided_waits++;
        at_middle.time = counted.end - counted.start;
        add_held_wait(session, wait, at_middle, 0);
        return;
    }
    limit->steps_left -= TM_MIN(steps, limit->steps_left);
    if (steps < sums->holders.count) {
        charge_stretches(session, turns, wait, counted.start, counted.end);
        return;
    }
    charge_stretches(session, turns, wait, counted.start, time_of(turns, first));
    for (uint32_t row = 0; row < sums->holders.count; row++)
        add_held_wait(session, wait, tm_held_times_sum(sums, row, first, last), 0);
    charge_stretches(session, turns, wait, time_of(turns, last), counted.end);
}

static void add_change(struct tm_session *session, struct tm_lock_turns *turns, struct tm_queue_change change)
{
    TM_PUSH(session->pool, &turns->changes, change);
}

void tm_lock_turns_add_wait(struct tm_session *session, struct tm_lock_turns *turns, const struct tm_lock_wait *wait,
                            struct tm_pairing_limit *limit)
{
    struct tm_stretch part = tm_session_cut(session, wait->start, wait->duration);
    if (!part.is_in_span)
        return;
    int64_t start = clock_of(session, wait->start);
    int64_t length = TM_MIN(part.length, TM_MAX(clock_of(session, wait->end) - start, 0));
    struct counted_wait counted = {.start = start,
                                   .middle = start + length / 2,
                                   .end = start + length,
                                   .excess = part.length - length,
                                   .first = wait->first_entry - turns->dropped};
    if (session->options.needs & TM_NEED_HELD_WAITS)
        charge_waiter(session, turns, wait, counted, limit);

    /* Until its first entry, the wait has a holder of its own. From then on it has that of the whole queue. */
    int64_t joined = TM_MAX(start, TM_MIN(time_of(turns, counted.first), counted.end));
    struct tm_extent alone = {.start = start, .length = joined - start, .weight = joined - start};
    if (counted.middle < joined || !length) {
        alone.count = 1;
        alone.weight = tm_add(alone.weight, counted.excess);
    } else {
        add_change(session, turns,
                   (struct tm_queue_change){.time = counted.middle, .count = 1, .weight = counted.excess});
    }
    charge_holder(session, turns, holder_before(turns, counted.first, counted.first, wait->has_unmapped_owner), alone);
    if (joined < counted.end) {
        add_change(session, turns, (struct tm_queue_change){.time = joined, .waiters = 1});
        add_change(session, turns, (struct tm_queue_change){.time = counted.end, .waiters = -1});
    }
}

/* Charges the queue's time up to `time`. `next` is the first entry that may be later than the sweep; it moves on. */
static void sweep_until(struct tm_session *session, struct tm_lock_turns *turns, size_t *next, int64_t time)
{
    while (true) {
        while (*next < turns->log.count && time_of(turns, *next) <= turns->swept_until)
            ++*next;
        if (turns->swept_until >= time)
            return;
        int64_t length = TM_MIN(time_of(turns, *next), time) - turns->swept_until;
        struct tm_extent extent = {.start = turns->swept_until, .length = length};
        if (__builtin_mul_overflow(length, turns->queue_length, &extent.weight))
            extent.weight = INT64_MAX;
        charge_holder(session, turns, holder_before(turns, 0, *next, turns->has_unmapped_owner), extent);
        turns->swept_until += length;
    }
}

/* Returns the first entry that is later than `horizon`. */
static size_t sweep(struct tm_session *session, struct tm_lock_turns *turns, int64_t horizon)
{
    TM_SORT(session->pool, &turns->changes, tm_by_i64, NULL);
    size_t next = 0, kept = 0;
    TM_EACH(const struct tm_queue_change, change, &turns->changes) {
        if (change->time >= horizon) {
            turns->changes.at[kept++] = *change;
            continue;
        }
        sweep_until(session, turns, &next, change->time);
        turns->queue_length += change->waiters;
        charge_holder(
            session, turns, holder_before(turns, 0, next, turns->has_unmapped_owner),
            (struct tm_extent){.start = change->time, .weight = change->weight, .count = (uint32_t)change->count});
    }
    turns->changes.count = kept;
    sweep_until(session, turns, &next, horizon);
    return next;
}

void tm_lock_turns_trim(struct tm_session *session, struct tm_lock_turns *turns, const struct tm_lock_wait *oldest)
{
    if (turns->log.count + turns->changes.count < 2 * turns->kept + FEWEST_TO_SWEEP)
        return;
    size_t next = sweep(session, turns, clock_of(session, oldest->start));
    size_t needed = TM_MIN(next, oldest->first_entry - turns->dropped);
    if (needed > 1) {
        size_t unneeded = needed - 1; /* the entry before tells who holds the lock */
        turns->log.count -= unneeded;
        turns->dropped += unneeded;
        forget_sums(turns);
        memmove(turns->log.at, turns->log.at + unneeded, turns->log.count * sizeof *turns->log.at);
    }
    turns->kept = turns->log.count + turns->changes.count;
}

void tm_lock_turns_close(struct tm_session *session, struct tm_lock_turns *turns)
{
    sweep(session, turns, INT64_MAX);
    forget_sums(turns);
    turns->log.count = turns->changes.count = 0;
    *turns = (struct tm_lock_turns){.log = turns->log, .changes = turns->changes};
}
