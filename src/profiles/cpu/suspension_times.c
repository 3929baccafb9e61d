#include "profiles/cpu/suspension_times.h"

#include <stdlib.h>

/* A suspension is slow from this many times the fastest one, and at least this much longer. On Linux, that which stops
 * a thread takes over LINUX_SLOW, which serves where no round was fast. Each thread adds a little. In nanoseconds. */
enum { SLOW_FACTOR = 4, SLOW_MARGIN = 8000, LINUX_SLOW = 20000, PER_THREAD = 100 };

/* One bit of a suspect_set stands for each suspect. */
enum { MOST_SUSPECTS = 64 };
typedef uint64_t suspect_set;

/* Evidence is so many rounds at least, and one in so many of those in which the site was seen. */
enum { FEWEST_ROUNDS = 8, LEAST_SHARE = 20 };
/* Two sites whose counts of rounds differ by no more than this cannot be told apart. */
enum { SAME_COUNT = 2 };
/* Of a site's rounds: the fast ones if it works, at most and usually; those like the median idle one if it waits. */
enum { MOST_FAST_PERCENT = 20, USUAL_FAST_PERCENT = 5, IDLE_PERCENT = 35 };

/* A wait for another thread lasts so long and comes so often, is seldom alone, and the process is not always busy. */
enum { SHORTEST_STAY = 3000000, FEWEST_STAYS = 3, ALONE_PERCENT = 10, BUSY_PERCENT = 80 };
enum { FIRST_RUNTIME_WITH_LOCK_FRAMES = 10 };
/* A method that is named like a wait is believed if threads stay in it for longer. */
enum { LONGEST_MISNAMED_CALL = 25000000 };

/* A site whose verdict is a guess. */
struct suspect {
    struct tm_site_id site;
    struct tm_process_id process;
    int64_t time, call_length;
    suspect_set bit;
    uint32_t seen, fast; /* its rounds with a measured suspension, and the fast ones among them */
    uint32_t slow;       /* those that nothing explains which is already taken for work */
};
typedef TM_VEC(struct suspect) suspect_list;

/* A round whose suspension was measured. */
struct timed_round {
    suspect_set present;
    int64_t suspending;
    bool is_slow;
    bool is_quiet; /* nothing but suspects can have been at work */
};

/* Of one process. */
struct review {
    const struct tm_round_log *log;
    struct tm_judgement *judgement;
    struct tm_pool *pool;
    unsigned processors;
    bool is_linux;
    bool has_frameless_waits; /* `lock`, and on some runtimes Thread.Join, look like a native call of the caller */
    suspect_list suspects;
    const suspect_set *bits; /* by site */
    TM_VEC(struct timed_round) rounds;
    suspect_set working;
};

static bool is_measured(const struct tm_round *round)
{
    return round->suspending > 0 && !round->paused && !round->held;
}

static int64_t slow_suspension(const struct review *review)
{
    int64_t fastest = TM_LONGEST_USUAL_SUSPENDING;
    TM_EACH(const struct tm_round, round, &review->log->rounds)
        if (is_measured(round))
            fastest = TM_MIN(fastest, round->suspending);
    int64_t slow = TM_MAX(SLOW_FACTOR * fastest, fastest + SLOW_MARGIN);
    return review->is_linux ? TM_MIN(slow, LINUX_SLOW) : slow;
}

static void list_timed_rounds(struct review *review)
{
    int64_t slow = slow_suspension(review);
    TM_EACH(const struct tm_round, round, &review->log->rounds) {
        if (!is_measured(round))
            continue;
        struct timed_round timed = {
            .suspending = round->suspending,
            .is_slow = round->suspending >= slow + (int64_t)round->sample_count * PER_THREAD,
            .is_quiet = true,
        };
        TM_EACH_ROUND_SAMPLE(sample, review->log, round) {
            suspect_set bit = review->bits[sample->site.index];
            bool is_active = sample->arrived || tm_site_works(review->judgement, sample->site);
            timed.present |= bit;
            if (sample->managed || (is_active && !bit))
                timed.is_quiet = false;
        }
        TM_PUSH(review->pool, &review->rounds, timed);
    }
}

/* Counts the suspect's slow rounds in which nothing else worked, given that `others` do. */
static uint32_t count_unexplained(const struct review *review, const struct suspect *suspect, suspect_set others)
{
    uint32_t count = 0;
    TM_EACH(const struct timed_round, round, &review->rounds)
        count += round->is_slow && round->is_quiet && (round->present & (others | suspect->bit)) == suspect->bit;
    return count;
}

static void count_rounds(const struct review *review, struct suspect *suspect)
{
    TM_EACH(const struct timed_round, round, &review->rounds) {
        bool is_present = round->present & suspect->bit;
        suspect->seen += is_present;
        suspect->fast += is_present && !round->is_slow;
    }
    suspect->slow = count_unexplained(review, suspect, review->working);
}

static bool is_evidence(const struct suspect *suspect, uint32_t rounds)
{
    return rounds >= FEWEST_ROUNDS && rounds >= suspect->seen / LEAST_SHARE;
}

static bool is_mostly_slow(const struct suspect *suspect)
{
    return is_evidence(suspect, suspect->slow) &&
           100 * suspect->fast <= MOST_FAST_PERCENT * (suspect->slow + suspect->fast);
}

static void give_verdict(struct review *review, const struct suspect *suspect, enum tm_verdict verdict)
{
    review->judgement->verdicts[suspect->site.index] = (uint8_t)verdict;
    review->working &= ~suspect->bit;
    if (tm_verdicts[verdict].is_work)
        review->working |= suspect->bit;
}

static bool is_named_like_wait(const struct review *review, const struct suspect *suspect)
{
    return review->judgement->verdicts[suspect->site.index] == TM_VERDICT_NAMED_LIKE_WAIT;
}

/* A thread that waits is seen in fast rounds, and outlasts the work beside it. */
static int likeliest_wait_first(const void *left, const void *right, void *context)
{
    const struct suspect *a = left, *b = right;
    if (a->fast != b->fast)
        return TM_COMPARE(b->fast, a->fast);
    if (is_named_like_wait(context, a) != is_named_like_wait(context, b))
        return is_named_like_wait(context, a) ? -1 : 1;
    return TM_COMPARE(b->seen, a->seen);
}

/* Of `suspects`, leaves out each whose slow rounds the others explain. */
static suspect_set needed_to_explain(const struct review *review, suspect_set suspects)
{
    suspect_set needed = suspects;
    TM_EACH(const struct suspect, suspect, &review->suspects)
        if (needed & suspect->bit &&
            !is_evidence(suspect, count_unexplained(review, suspect, review->working | needed)))
            needed &= ~suspect->bit;
    return needed;
}

static bool are_alike(const struct suspect *a, const struct suspect *b)
{
    return llabs((int64_t)a->seen - b->seen) <= SAME_COUNT && llabs((int64_t)a->fast - b->fast) <= SAME_COUNT;
}

/* Gives each worker that another of `suspects` could stand in for, together with those. */
static suspect_set find_ties(const struct review *review, suspect_set workers, suspect_set suspects)
{
    suspect_set tied = 0;
    TM_EACH(const struct suspect, suspect, &review->suspects) {
        if (!(suspects & ~workers & suspect->bit) || is_named_like_wait(review, suspect))
            continue;
        TM_EACH(const struct suspect, worker, &review->suspects)
            if (workers & worker->bit && are_alike(suspect, worker) &&
                count_unexplained(review, suspect, review->working | worker->bit) <= SAME_COUNT)
                tied |= suspect->bit | worker->bit;
    }
    return tied;
}

/* Without the flag, a tight loop beside other work looks like a wait. But a wait is parked to the end of the trace,
 * or is now and then seen in a fast round. */
static bool may_be_hidden_loop(const struct review *review, const struct suspect *suspect)
{
    bool is_parked = review->rounds.at[review->rounds.count - 1].present & suspect->bit;
    bool is_seldom_fast = suspect->seen >= FEWEST_ROUNDS && 100 * suspect->fast <= USUAL_FAST_PERCENT * suspect->seen;
    bool is_belied_by_name = is_named_like_wait(review, suspect) && suspect->call_length > LONGEST_MISNAMED_CALL;
    bool is_supposed_wait = !(review->working & suspect->bit);
    return !review->log->flags_managed_code && is_supposed_wait && !is_parked && is_seldom_fast && !is_belied_by_name;
}

static void find_workers(struct review *review)
{
    suspect_set slow_ones = 0;
    TM_EACH(struct suspect, suspect, &review->suspects) {
        count_rounds(review, suspect);
        slow_ones |= is_mostly_slow(suspect) ? suspect->bit : 0;
    }
    TM_SORT(review->pool, &review->suspects, likeliest_wait_first, review);
    suspect_set confirmed = slow_ones & review->working, supposed_waits = slow_ones & ~review->working;
    suspect_set workers = needed_to_explain(review, supposed_waits);
    suspect_set tied = find_ties(review, workers, supposed_waits);
    TM_EACH(const struct suspect, suspect, &review->suspects) {
        if ((confirmed | workers) & ~tied & suspect->bit)
            give_verdict(review, suspect, TM_VERDICT_DELAYS_SAMPLER);
        else if (tied & suspect->bit || may_be_hidden_loop(review, suspect))
            give_verdict(review, suspect, TM_VERDICT_MAY_DELAY_SAMPLER);
    }
}

/* The median suspension while nothing worked, or 0 if that was too seldom. */
static int64_t median_idle_suspension(const struct review *review)
{
    TM_VEC(int64_t) times = {0};
    TM_EACH(const struct timed_round, round, &review->rounds)
        if (round->is_quiet && !(round->present & review->working) && !round->is_slow)
            TM_PUSH(review->pool, &times, round->suspending);
    if (times.count < FEWEST_ROUNDS)
        return 0;
    TM_SORT(review->pool, &times, tm_by_i64, NULL);
    return times.at[times.count / 2];
}

static bool is_like_idle(const struct review *review, const struct suspect *suspect, int64_t idle_suspension)
{
    uint32_t quiet = 0, like_idle = 0;
    TM_EACH(const struct timed_round, round, &review->rounds) {
        bool is_counted = round->is_quiet && round->present & suspect->bit;
        quiet += is_counted;
        like_idle += is_counted && round->suspending <= idle_suspension;
    }
    return is_evidence(suspect, like_idle) && 100 * like_idle >= IDLE_PERCENT * quiet;
}

/* A thread that waits for a lock or joins a thread is there only while that other thread works. */
static bool is_only_beside_work(const struct review *review, const struct suspect *suspect, suspect_set workers)
{
    size_t busy = 0, alone = 0;
    TM_EACH(const struct timed_round, round, &review->rounds) {
        bool is_busy = !round->is_quiet || round->present & workers;
        busy += is_busy;
        alone += !is_busy && round->present & suspect->bit;
    }
    bool stays_repeatedly =
        suspect->call_length >= SHORTEST_STAY && suspect->time / FEWEST_STAYS >= suspect->call_length;
    return stays_repeatedly && 100 * alone <= (size_t)ALONE_PERCENT * suspect->seen &&
           100 * busy <= BUSY_PERCENT * review->rounds.count;
}

/* Looks for waits among the calls that were taken for work because they are short. */
static void find_waiters(struct review *review)
{
    /* A thread that shares the sampler's processor needs no interrupt, and Windows is slowest when it is idle. */
    int64_t idle = review->is_linux && review->processors > 1 ? median_idle_suspension(review) : 0;
    suspect_set short_calls = 0;
    TM_EACH(const struct suspect, suspect, &review->suspects)
        short_calls |= review->judgement->verdicts[suspect->site.index] == TM_VERDICT_SHORT_CALLS ? suspect->bit : 0;
    suspect_set workers = review->working & ~short_calls;
    TM_EACH(const struct suspect, suspect, &review->suspects) {
        if (!(short_calls & suspect->bit))
            continue;
        if (is_like_idle(review, suspect, idle))
            give_verdict(review, suspect, TM_VERDICT_OFF_PROCESSOR);
        else if (review->has_frameless_waits && is_only_beside_work(review, suspect, workers))
            give_verdict(review, suspect, TM_VERDICT_BESIDE_WORK);
    }
}

static void review_process(struct review *review)
{
    list_timed_rounds(review);
    if (!review->rounds.count)
        return;
    TM_EACH(const struct suspect, suspect, &review->suspects)
        review->working |= tm_site_works(review->judgement, suspect->site) ? suspect->bit : 0;
    find_workers(review);
    find_waiters(review);
}

static bool has_frameless_waits(const struct tm_process *process)
{
    return process->runtime_major && process->runtime_major < FIRST_RUNTIME_WITH_LOCK_FRAMES;
}

static int by_process_then_heaviest(const void *left, const void *right, void *unused)
{
    const struct suspect *a = left, *b = right;
    if (a->process.index != b->process.index)
        return TM_COMPARE(a->process.index, b->process.index);
    return TM_COMPARE(b->time, a->time);
}

void tm_review_by_suspensions(const struct tm_result *result, struct tm_judgement *judgement, struct tm_pool *scratch)
{
    suspect_list all = {0};
    TM_EACH(const struct tm_guess, guess, &judgement->guesses)
        if (guess->samples >= FEWEST_ROUNDS && !guess->is_often_managed)
            TM_PUSH(scratch, &all,
                    (struct suspect){.site = guess->site,
                                     .process = result->sites.all.at[guess->site.index].process,
                                     .time = guess->time,
                                     .call_length = guess->call_length});
    TM_SORT(scratch, &all, by_process_then_heaviest, NULL);
    const char *system = result->summary.system;
    suspect_set *bits = TM_ARRAY(scratch, suspect_set, all.count ? result->sites.all.count : 0);
    for (size_t next = 0; next < all.count;) {
        struct tm_process_id process = all.at[next].process;
        struct review review = {.log = &result->round_logs.at[process.index],
                                .judgement = judgement,
                                .pool = scratch,
                                .processors = tm_result_processors(result),
                                .is_linux = system && tm_starts_with(system, "Linux"),
                                .has_frameless_waits =
                                    has_frameless_waits(tm_summary_process(&result->summary, process)),
                                .suspects = {.at = &all.at[next]},
                                .bits = bits};
        for (; next < all.count && all.at[next].process.index == process.index; next++)
            if (review.suspects.count < MOST_SUSPECTS)
                bits[all.at[next].site.index] = all.at[next].bit = (suspect_set)1 << review.suspects.count++;
        review_process(&review);
    }
}
