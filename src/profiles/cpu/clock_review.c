#include "profiles/cpu/clock_review.h"

#include <math.h>

/* A clock is late by up to a tick of the kernel, so threads must have stayed at a site for this many nanoseconds. */
enum { LEAST_EVIDENCE = 20000000 };
/* Shares of a site's time. From the first on, a guess is work, and from the second a known wait. Below the third,
 * counting also the wait for a processor, a site waits. */
#define GUESS_WORKS 0.25
#define WAIT_WORKS 0.5
#define WAITS 0.2
/* A verdict that changes is evidence about the sites beside it. */
enum { REVIEWS = 3 };

/* Sums over the readings in which threads stayed at a site. Each counts by the site's share of it. */
struct evidence {
    double unbroken;
    double running, runnable;
};

double tm_working_time(const struct tm_judgement *judgement, const struct tm_clock *clock,
                       const struct tm_clock_reading *reading)
{
    double time = 0;
    TM_EACH_STAY(stay, clock, reading)
        time += tm_stay_works(judgement, stay) ? (double)stay->time : 0;
    return time;
}

static void weigh_reading(struct evidence *sites, const struct tm_judgement *judgement, const struct tm_clock *clock,
                          const struct tm_clock_reading *reading)
{
    double working = tm_working_time(judgement, clock, reading), seen = 0;
    TM_EACH_STAY(stay, clock, reading)
        seen += (double)stay->time;
    /* What ran while the thread had no samples, as before its first, says nothing of its sites. */
    double running = (double)reading->running - fmax((double)(reading->to - reading->from) - seen, 0);
    TM_EACH_STAY(stay, clock, reading) {
        if (!stay->unbroken)
            continue;
        double time = (double)stay->time;
        double of_others = working - (tm_stay_works(judgement, stay) ? time : 0);
        double weight = (double)stay->unbroken / seen;
        struct evidence *evidence = &sites[stay->site.index];
        evidence->unbroken += weight * time;
        evidence->running += weight * (running - of_others);
        evidence->runnable += weight * (double)reading->runnable;
    }
}

static enum tm_verdict reviewed_verdict(enum tm_verdict verdict, const struct evidence *evidence)
{
    const struct tm_verdict_info *info = &tm_verdicts[verdict];
    bool is_given = verdict == TM_VERDICT_GIVEN_WAIT || verdict == TM_VERDICT_GIVEN_WORK;
    if (is_given || verdict == TM_VERDICT_MANAGED || evidence->unbroken < LEAST_EVIDENCE)
        return verdict;
    /* A thread that waits for a processor can show neither. A crowded one gets this much at the least. */
    const double least_chance = 0.1;
    double chance = fmax(evidence->unbroken - evidence->runnable, least_chance * evidence->unbroken);
    bool is_known_wait = !info->is_work && !info->is_guess;
    if (evidence->runnable <= 0 && !is_known_wait) /* not every kernel counts that wait */
        chance = least_chance * evidence->unbroken;
    if (evidence->running >= (is_known_wait ? WAIT_WORKS : GUESS_WORKS) * chance)
        return info->is_work && !info->is_guess ? verdict : TM_VERDICT_CLOCK_RUNS;
    if (evidence->running + evidence->runnable < WAITS * evidence->unbroken)
        return is_known_wait ? verdict : TM_VERDICT_CLOCK_STANDS;
    return verdict;
}

void tm_review_by_clocks(const struct tm_result *result, struct tm_judgement *judgement, struct tm_pool *scratch)
{
    if (!result->clock_log)
        return;
    size_t count = result->sites.all.count;
    const uint8_t *first_verdicts = tm_copy(scratch, judgement->verdicts, count);
    struct evidence *sites = TM_ARRAY(scratch, struct evidence, count);
    for (int review = 0; review < REVIEWS; review++) {
        memset(sites, 0, count * sizeof *sites);
        TM_EACH(const struct tm_clock, clock, &result->clock_log->clocks)
            TM_EACH(const struct tm_clock_reading, reading, &clock->readings)
                if (clock->thread.index)
                    weigh_reading(sites, judgement, clock, reading);
        for (size_t site = 1; site < count; site++)
            judgement->verdicts[site] = (uint8_t)reviewed_verdict(first_verdicts[site], &sites[site]);
    }
}
