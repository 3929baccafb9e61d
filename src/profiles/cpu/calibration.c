#include "profiles/cpu/calibration.h"

#include <math.h>

#include "profiles/cpu/sharing.h"

/* In processors: what the sampler, the JIT and spinning threads use without being sampled as work, usually and at the
 * most. A guess that is lighter than the third cannot be told from that. */
#define USUAL_OVERHEAD 0.3
#define LARGEST_OVERHEAD 0.75
#define LIGHTEST_GUESS 0.05

/* An estimate this many times the measurement means a crowded machine, and a measurement this many times the estimate
 * means that a percentage is not of all processors. */
#define CROWDED_RATIO 1.1
#define LIMITED_RATIO 1.5

enum { MOST_GUESSES_TRIED = 16 };

struct calibrator {
    const struct tm_round_log *log;
    struct tm_judgement *judgement;
    unsigned processors;
    int64_t from, to; /* only the readings that overlap this span count */
};

/* Sums over the readings that have rounds, in nanoseconds. */
struct fit {
    double length, measured, estimated;
    double error; /* what the usual overhead does not explain */
};

static struct fit measure_fit(const struct calibrator *calibrator)
{
    const struct tm_round_log *log = calibrator->log;
    struct fit fit = {0};
    size_t next = 0;
    TM_EACH(const struct tm_cpu_reading, reading, &log->readings) {
        if (reading->to <= calibrator->from || reading->from >= calibrator->to)
            continue;
        double covered = 0, cpu = 0;
        for (; next < log->rounds.count && log->rounds.at[next].time <= reading->to; next++) {
            const struct tm_round *round = &log->rounds.at[next];
            if (round->time <= reading->from)
                continue;
            covered += (double)(tm_round_unpaused(round) + round->paused + round->held);
            cpu += tm_share_round(log, round, calibrator->judgement, calibrator->processors).total;
            cpu += (double)(round->paused + round->held);
        }
        if (covered <= 0)
            continue;
        double length = (double)(reading->to - reading->from);
        double estimated = fmin(cpu / covered, calibrator->processors) * length;
        double unexplained = (double)reading->cpu - estimated;
        fit.length += length;
        fit.measured += (double)reading->cpu;
        fit.estimated += estimated;
        fit.error += fmax(-unexplained, 0) + fmax(unexplained - USUAL_OVERHEAD * length, 0);
    }
    return fit;
}

struct candidate {
    struct tm_guess guess;
    enum tm_verdict verdict; /* as it was guessed */
};
typedef TM_VEC(struct candidate) candidate_list;

static int heaviest_first(const void *left, const void *right, void *unused)
{
    const struct candidate *a = left, *b = right;
    return TM_COMPARE(b->guess.time, a->guess.time);
}

static int likeliest_work_first(const void *left, const void *right, void *unused)
{
    const struct candidate *a = left, *b = right;
    if (tm_verdicts[a->verdict].is_work != tm_verdicts[b->verdict].is_work)
        return tm_verdicts[a->verdict].is_work ? -1 : 1;
    if ((a->verdict == TM_VERDICT_LONG_CALLS) != (b->verdict == TM_VERDICT_LONG_CALLS))
        return a->verdict == TM_VERDICT_LONG_CALLS ? -1 : 1;
    return TM_COMPARE(a->guess.call_length, b->guess.call_length);
}

static candidate_list find_candidates(const struct tm_result *result, struct tm_process_id process,
                                      const struct calibrator *calibrator)
{
    double logged = 0;
    TM_EACH(const struct tm_round, round, &calibrator->log->rounds)
        logged += (double)tm_round_unpaused(round);
    candidate_list candidates = {0};
    TM_EACH(const struct tm_guess, guess, &calibrator->judgement->guesses)
        if (result->sites.all.at[guess->site.index].process.index == process.index &&
            (double)guess->time >= LIGHTEST_GUESS * logged)
            TM_PUSH(result->pool, &candidates,
                    (struct candidate){.guess = *guess, .verdict = calibrator->judgement->verdicts[guess->site.index]});
    TM_SORT(result->pool, &candidates, heaviest_first, NULL);
    candidates.count = TM_MIN(candidates.count, MOST_GUESSES_TRIED);
    TM_SORT(result->pool, &candidates, likeliest_work_first, NULL);
    return candidates;
}

static void restore_guesses(const struct calibrator *calibrator, const candidate_list *candidates)
{
    TM_EACH(const struct candidate, candidate, candidates)
        calibrator->judgement->verdicts[candidate->guess.site.index] = (uint8_t)candidate->verdict;
}

static enum tm_verdict reviewed_verdict(enum tm_verdict guessed, bool works)
{
    if (works == tm_verdicts[guessed].is_work)
        return guessed;
    return works ? TM_VERDICT_COUNTED_AS_WORK : TM_VERDICT_COUNTED_AS_WAIT;
}

/* Starts with every candidate waiting, and lets those work that make the estimate fit the readings. A guess is
 * overturned only where that explains half of the call's time. */
static void review_guesses(const struct calibrator *calibrator, const candidate_list *candidates)
{
    uint8_t *verdicts = calibrator->judgement->verdicts;
    TM_EACH(const struct candidate, candidate, candidates)
        verdicts[candidate->guess.site.index] = TM_VERDICT_COUNTED_AS_WAIT;
    struct fit fit = measure_fit(calibrator);
    if (fit.estimated > CROWDED_RATIO * fit.measured) { /* that hides what the calls did */
        restore_guesses(calibrator, candidates);
        return;
    }
    TM_EACH(const struct candidate, candidate, candidates) {
        uint8_t *verdict = &verdicts[candidate->guess.site.index];
        *verdict = TM_VERDICT_COUNTED_AS_WORK;
        struct fit with_it = measure_fit(calibrator);
        double margin = fmax((with_it.estimated - fit.estimated) / 2, LIGHTEST_GUESS * fit.length);
        bool was_work = tm_verdicts[candidate->verdict].is_work;
        bool works = was_work ? with_it.error < fit.error + margin : with_it.error < fit.error - margin;
        if (works)
            fit = with_it;
        *verdict = (uint8_t)reviewed_verdict(candidate->verdict, works);
    }
}

static double measured_span(const struct tm_result *result, const struct tm_round_log *log)
{
    double span = 0;
    TM_EACH(const struct tm_cpu_reading, reading, &log->readings)
        span += fmax((double)TM_MIN(reading->to, result->to) - (double)TM_MAX(reading->from, result->from), 0);
    return span;
}

struct tm_calibration tm_calibrate(const struct tm_result *result, struct tm_process_id process,
                                   struct tm_judgement *judgement)
{
    struct calibrator calibrator = {.log = &result->round_logs.at[process.index],
                                    .judgement = judgement,
                                    .processors = tm_result_processors(result),
                                    .from = INT64_MIN,
                                    .to = INT64_MAX};
    if (!calibrator.log->readings.count)
        return (struct tm_calibration){.scale = 1};
    candidate_list candidates = find_candidates(result, process, &calibrator);
    review_guesses(&calibrator, &candidates);
    calibrator.from = result->from;
    calibrator.to = result->to;
    struct fit fit = measure_fit(&calibrator);
    if (fit.length <= 0)
        return (struct tm_calibration){.scale = 1};
    /* A percentage is of the processors that a container's limit allows, and a trace does not say how many that is. */
    double unsampled = fmax(fit.measured - fit.estimated, 0) / fit.length;
    if (calibrator.log->readings_are_shares && unsampled > LARGEST_OVERHEAD &&
        fit.measured > LIMITED_RATIO * fit.estimated) {
        restore_guesses(&calibrator, &candidates);
        return (struct tm_calibration){.counters = TM_COUNTERS_IMPLAUSIBLE, .scale = 1};
    }
    return (struct tm_calibration){
        .counters = TM_COUNTERS_USED,
        .scale = fit.estimated > fit.measured ? fit.measured / fit.estimated : 1,
        .unsampled = unsampled * measured_span(result, calibrator.log),
    };
}
