#include "normalize/collect/lock_turns.h"

#include "normalize/collect/lock_holders.h"

enum { FEWEST_TO_SWEEP = 256 };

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

/* A pass with extents has timelines for the sake of other profiles. Runs of these totals would be one for each sample
 * of each wait, so it gets none. */
static void add_held_wait(struct tm_session *session, struct tm_addition part)
{
    struct tm_tally *tally = &session->tally;
    if (!(session->options.needs & TM_NEED_EXTENTS)) {
        tm_tally_add(tally, part.key, part.start, part.count, part.weight);
        return;
    }
    if (!tally->by_thread)
        part.key.thread = (struct tm_thread_id){0};
    struct tm_total *total = tm_table_put(&tally->totals, &part.key);
    total->count = tm_add(total->count, part.count);
    total->weight = tm_add(total->weight, part.weight);
}

/* Unlike the holders' side, this takes a step for each entry that the wait saw. */
static void charge_waiter(struct tm_session *session, const struct tm_lock_turns *turns,
                          const struct tm_lock_wait *wait, struct counted_wait counted)
{
    struct tm_tally_key waiter = wait->waiter;
    int64_t from = counted.start;
    size_t next = counted.first;
    do {
        int64_t to = TM_MAX(from, TM_MIN(time_of(turns, next), counted.end));
        bool has_middle = from <= counted.middle && (counted.middle < to || counted.start == counted.end);
        waiter.leaf = holder_before(turns, counted.first, next++, wait->has_unmapped_owner).leaf;
        struct tm_addition part = {.key = waiter, .start = from, .weight = to - from};
        if (has_middle) {
            part.count = 1;
            part.weight = tm_add(part.weight, counted.excess);
        }
        if (part.count || part.weight)
            add_held_wait(session, part);
        from = to;
    } while (from < counted.end);
}

static void add_change(struct tm_session *session, struct tm_lock_turns *turns, struct tm_queue_change change)
{
    TM_PUSH(session->pool, &turns->changes, change);
}

void tm_lock_turns_add_wait(struct tm_session *session, struct tm_lock_turns *turns, const struct tm_lock_wait *wait)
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
        charge_waiter(session, turns, wait, counted);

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
        memmove(turns->log.at, turns->log.at + unneeded, turns->log.count * sizeof *turns->log.at);
    }
    turns->kept = turns->log.count + turns->changes.count;
}

void tm_lock_turns_close(struct tm_session *session, struct tm_lock_turns *turns)
{
    sweep(session, turns, INT64_MAX);
    turns->log.count = turns->changes.count = 0;
    *turns = (struct tm_lock_turns){.log = turns->log, .changes = turns->changes};
}
