#include "profiles/cpu/clock_shares.h"

#include <math.h>

#include "profiles/cpu/clock_review.h"

/* The stretch of a thread's time within which step 5 moves processor time, in nanoseconds. */
enum { NEIGHBOURHOOD = 100000000 };

/* Of one reading, in nanoseconds. */
struct account {
    double working; /* the length of its working stays */
    double given;   /* processor time that those have got */
    double left;    /* of its own processor time */
    double room;    /* for the time of short work that other readings have left */
};

/* Totals are divided further, as by route, and share a place's time by their weights. */
struct place {
    struct place_key {
        struct tm_site_id site;
        struct tm_thread_id thread; /* 0 unless totals are by thread */
        uint32_t is_pause;
    } key;
    double cpu, weight;
};

static bool has_wait(const struct tm_judgement *judgement, const struct tm_clock *clock,
                     const struct tm_clock_reading *reading)
{
    TM_EACH_STAY(stay, clock, reading)
        if (!tm_stay_works(judgement, stay))
            return true;
    return false;
}

static void give(struct account *from, struct account *to)
{
    double amount = fmin(from->left, to->working - to->given);
    to->given += amount;
    from->left -= amount;
}

static void give_to_own_readings(struct account *accounts, const struct tm_judgement *judgement,
                                 const struct tm_clock *clock)
{
    for (size_t i = 0; i < clock->readings.count; i++) {
        const struct tm_clock_reading *reading = &clock->readings.at[i];
        accounts[i] =
            (struct account){.working = tm_working_time(judgement, clock, reading), .left = (double)reading->running};
        give(&accounts[i], &accounts[i]);
        if (i > 0 && reading[-1].to >= reading->from)
            give(&accounts[i], &accounts[i - 1]);
    }
}

static void give_to_short_work(struct account *accounts, const struct tm_judgement *judgement,
                               const struct tm_clock *clock)
{
    double left = 0, room = 0;
    for (size_t i = 0; i < clock->readings.count; i++) {
        const struct tm_clock_reading *reading = &clock->readings.at[i];
        struct account *account = &accounts[i];
        if (has_wait(judgement, clock, reading))
            account->room = fmax(account->working - account->given - (double)reading->runnable, 0);
        left += account->left;
        room += account->room;
    }
    double moved = fmin(left, room);
    for (size_t i = 0; moved > 0 && i < clock->readings.count; i++) {
        accounts[i].given += accounts[i].room * moved / room;
        accounts[i].left -= accounts[i].left * moved / left;
    }
}

/* The share of a stay's time that counts. */
static double trusted_share(const struct tm_judgement *judgement, const struct tm_stay *stay)
{
    if (!tm_stay_works(judgement, stay))
        return 0;
    bool is_short_call = !stay->is_pause && judgement->verdicts[stay->site.index] == TM_VERDICT_SHORT_CALLS;
    return is_short_call ? 1 - (double)stay->late / (double)stay->time : 1;
}

/* Raises the rates of neighbouring readings, so that the time that counts has all that they were given. */
static void make_up_for_late_samples(struct tm_reading_shares *shares, const struct tm_judgement *judgement,
                                     const struct tm_clock *clock)
{
    const struct tm_clock_reading *readings = clock->readings.at;
    for (size_t first = 0, next = 0; first < clock->readings.count; first = next) {
        double given = 0, trusted = 0;
        do {
            given += shares[next].rate * tm_working_time(judgement, clock, &readings[next]);
            TM_EACH_STAY(stay, clock, &readings[next])
                trusted += shares[next].rate * (double)stay->time * trusted_share(judgement, stay);
            next++;
        } while (next < clock->readings.count && readings[next].to - readings[first].from <= NEIGHBOURHOOD);
        for (size_t i = first; trusted > 0 && i < next; i++)
            shares[i].rate *= given / trusted;
    }
}

static struct tm_reading_shares *share_clock(const struct tm_result *result, const struct tm_judgement *judgement,
                                             const struct tm_clock *clock)
{
    struct tm_reading_shares *shares = TM_ARRAY(result->pool, struct tm_reading_shares, clock->readings.count);
    struct tm_pool *scratch = tm_pool_child(result->pool);
    struct account *accounts = TM_ARRAY(scratch, struct account, clock->readings.count);
    give_to_own_readings(accounts, judgement, clock);
    give_to_short_work(accounts, judgement, clock);
    for (size_t i = 0; i < clock->readings.count; i++) {
        const struct tm_clock_reading *reading = &clock->readings.at[i];
        if (accounts[i].working > 0)
            shares[i].rate = accounts[i].given / accounts[i].working;
        if (reading->running)
            shares[i].unsampled = accounts[i].left * (double)reading->in_span / (double)reading->running;
    }
    make_up_for_late_samples(shares, judgement, clock);
    tm_pool_destroy(scratch);
    return shares;
}

static void add_to_places(struct tm_table *places, const struct tm_result *result, const struct tm_judgement *judgement,
                          const struct tm_clock *clock, const struct tm_reading_shares *shares)
{
    for (size_t i = 0; i < clock->readings.count; i++) {
        TM_EACH_STAY(stay, clock, &clock->readings.at[i]) {
            if (!tm_stay_works(judgement, stay))
                continue;
            struct place_key key = {.site = stay->site, .is_pause = stay->is_pause};
            if (result->tally.by_thread)
                key.thread = stay->thread;
            struct place *place = tm_table_put(places, &key);
            place->cpu += shares[i].rate * (double)stay->in_span * trusted_share(judgement, stay);
        }
    }
}

/* NULL if the total gets no processor time. */
static struct place *place_of(const struct tm_table *places, const struct tm_total *total)
{
    bool is_pause = total->key.origin == TM_FROM_PAUSES;
    bool is_sample = total->key.origin == TM_FROM_THREAD_SAMPLES && !(total->key.flags & TM_TALLY_PAUSED);
    if ((!is_pause && !is_sample) || total->weight <= 0)
        return NULL;
    return tm_table_find(
        places, &(struct place_key){.site = total->key.site, .thread = total->key.thread, .is_pause = is_pause});
}

static double *divide_among_totals(const struct tm_table *places, const struct tm_result *result)
{
    const struct tm_table *totals = &result->tally.totals;
    TM_EACH_ROW(const struct tm_total, total, totals) {
        struct place *place = place_of(places, total);
        if (place)
            place->weight += (double)total->weight;
    }
    double *times = TM_ARRAY(result->pool, double, totals->count);
    for (uint32_t i = 0; i < totals->count; i++) {
        const struct tm_total *total = tm_table_row(totals, i);
        const struct place *place = place_of(places, total);
        if (place)
            times[i] = place->cpu * (double)total->weight / place->weight;
    }
    return times;
}

struct tm_clock_shares tm_share_clocks(const struct tm_result *result, const struct tm_judgement *judgement)
{
    const struct tm_clock_log *log = result->clock_log;
    struct tm_clock_shares shares = {
        .readings = TM_ARRAY(result->pool, struct tm_reading_shares *, log->clocks.count),
        .clock_of_thread = TM_ARRAY(result->pool, uint32_t, result->summary.threads.count),
    };
    struct tm_pool *scratch = tm_pool_child(result->pool);
    struct tm_table places = tm_table_make(scratch, sizeof(struct place_key), sizeof(struct place));
    for (uint32_t i = 0; i < log->clocks.count; i++) {
        const struct tm_clock *clock = &log->clocks.at[i];
        if (clock->thread.index)
            shares.clock_of_thread[clock->thread.index] = i + 1;
        shares.readings[i] = share_clock(result, judgement, clock);
        add_to_places(&places, result, judgement, clock, shares.readings[i]);
    }
    shares.totals = divide_among_totals(&places, result);
    tm_pool_destroy(scratch);
    return shares;
}

double tm_clocked_time(const struct tm_result *result, const struct tm_clock_shares *shares, struct tm_thread_id thread,
                       const struct tm_run *run)
{
    uint32_t number = shares->clock_of_thread[thread.index];
    if (!number)
        return (double)run->weight;
    const struct tm_clock *clock = &result->clock_log->clocks.at[number - 1];
    int64_t start = TM_MAX(run->start, 0), end = tm_add(run->start, run->weight);
    size_t begun = TM_COUNT_UP_TO(&clock->readings, (uint64_t)start);
    double time = 0, covered = 0;
    for (size_t i = begun ? begun - 1 : 0; i < clock->readings.count && clock->readings.at[i].from < end; i++) {
        const struct tm_clock_reading *reading = &clock->readings.at[i];
        double overlap = fmax((double)TM_MIN(end, reading->to) - (double)TM_MAX(start, reading->from), 0);
        time += overlap * shares->readings[number - 1][i].rate;
        covered += overlap;
    }
    /* The rest came after the thread's last reading. */
    return time + fmax((double)run->weight - covered, 0);
}
