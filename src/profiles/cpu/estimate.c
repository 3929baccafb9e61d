#include "profiles/cpu/estimate.h"

#include <math.h>

#include "profiles/cpu/calibration.h"
#include "profiles/cpu/sharing.h"
#include "profiles/origins.h"

/* How much of the time that was sampled was spent on a processor. */
struct usage {
    double sampled, cpu;
};

struct process_estimate {
    struct usage usage, held;
    struct tm_calibration calibration;
    double cpu;
    double scale; /* that keeps `cpu` within what the processors had */
};

struct estimator {
    const struct tm_result *result;
    struct tm_cpu_estimate *estimate;
    struct usage *sites;
    TM_VEC(struct usage) held_sites; /* for the time in which one thread would not stop */
    struct tm_pool *scratch;
    struct process_estimate *processes;
};

enum tm_verdict tm_verdict_of(const struct tm_cpu_estimate *estimate, const struct tm_total *total)
{
    enum tm_verdict verdict = estimate->judgement.verdicts[total->key.site.index];
    bool is_managed = !(total->key.flags & TM_TALLY_EXTERNAL);
    return is_managed && verdict == TM_VERDICT_SHORT_CALLS ? TM_VERDICT_MANAGED : verdict;
}

static void measure_usage(struct estimator *estimator, struct tm_process_id process)
{
    const struct tm_round_log *log = &estimator->result->round_logs.at[process.index];
    const struct tm_judgement *judgement = &estimator->estimate->judgement;
    struct usage *of_process = &estimator->processes[process.index].usage;
    TM_EACH(const struct tm_round, round, &log->rounds) {
        struct tm_round_shares shares = tm_share_round(log, round, judgement, tm_result_processors(estimator->result));
        of_process->cpu += shares.total;
        TM_EACH_ROUND_SAMPLE(sample, log, round) {
            if (!tm_site_works(judgement, sample->site))
                continue;
            estimator->sites[sample->site.index].sampled += (double)tm_round_unpaused(round);
            estimator->sites[sample->site.index].cpu += tm_share_of(&shares, sample);
            of_process->sampled += (double)tm_round_unpaused(round);
        }
    }
}

/* Only the thread that would not stop ran on. It is one of the working threads, and in managed code if the sampler
 * flagged any as such. Where that leaves several, the trace does not tell which, so they share the time. */
static void measure_hold_up(struct estimator *estimator, const struct tm_round_log *log, const struct tm_round *round,
                            struct usage *of_process)
{
    const struct tm_judgement *judgement = &estimator->estimate->judgement;
    bool has_managed = false;
    TM_EACH_ROUND_SAMPLE(sample, log, round)
        has_managed |= sample->managed;
    unsigned suspects = 0;
    TM_EACH_ROUND_SAMPLE(sample, log, round)
        suspects += tm_site_works(judgement, sample->site) && sample->managed == has_managed;
    TM_EACH_ROUND_SAMPLE(sample, log, round) {
        if (!tm_site_works(judgement, sample->site))
            continue;
        double cpu = sample->managed == has_managed ? (double)round->held / suspects : 0;
        TM_COVER(estimator->scratch, &estimator->held_sites, sample->site.index);
        estimator->held_sites.at[sample->site.index].sampled += (double)round->held;
        estimator->held_sites.at[sample->site.index].cpu += cpu;
        of_process->sampled += (double)round->held;
        of_process->cpu += cpu;
    }
}

static void measure_hold_ups(struct estimator *estimator, struct tm_process_id process)
{
    const struct tm_round_log *log = estimator->result->round_logs.at[process.index].hold_ups;
    if (!log)
        return;
    TM_EACH(const struct tm_round, round, &log->rounds)
        measure_hold_up(estimator, log, round, &estimator->processes[process.index].held);
}

/* The gap of a sampler that is on time. Its pace is a setting, and depends on the system's timer, so it is taken from
 * the quicker rounds. On Windows a sleep of one millisecond takes one or two. */
static double punctual_gap(const struct estimator *estimator, tm_figures *gaps)
{
    const char *system = estimator->result->summary.system;
    int64_t shortest = system && tm_starts_with(system, "Windows") ? 2 * TM_NOMINAL_INTERVAL : TM_NOMINAL_INTERVAL;
    TM_SORT(estimator->scratch, gaps, tm_by_i64, NULL);
    return (double)TM_MAX(gaps->at[gaps->count / 4], shortest);
}

/* While the process leaves a processor unused, only other processes can make its sampler late. */
static bool was_crowded(const struct estimator *estimator, struct tm_process_id process)
{
    enum { FEWEST_ROUNDS = 100 };
    const double late = 1.45; /* times the gap of a sampler that is on time */
    const struct tm_round_log *log = &estimator->result->round_logs.at[process.index];
    tm_figures gaps = {0};
    double time = 0;
    TM_EACH(const struct tm_round, round, &log->rounds) {
        unsigned active = 0;
        TM_EACH_ROUND_SAMPLE(sample, log, round)
            active += sample->managed || tm_site_works(&estimator->estimate->judgement, sample->site);
        if (round->paused || active >= tm_result_processors(estimator->result) || round == log->rounds.at)
            continue;
        TM_PUSH(estimator->scratch, &gaps, round->free);
        time += (double)round->free;
    }
    return gaps.count >= FEWEST_ROUNDS && time / (double)gaps.count > late * punctual_gap(estimator, &gaps);
}

static struct process_estimate *process_of(const struct estimator *estimator, const struct tm_total *total)
{
    return &estimator->processes[estimator->result->sites.all.at[total->key.site.index].process.index];
}

/* A site whose rounds were dropped from the log is taken to be like its process. */
static struct usage usage_of(const struct estimator *estimator, const struct tm_total *total)
{
    uint32_t site = total->key.site.index;
    const struct process_estimate *process = process_of(estimator, total);
    if (!(total->key.flags & TM_TALLY_HELD))
        return estimator->sites[site].sampled > 0 ? estimator->sites[site] : process->usage;
    bool is_logged = site < estimator->held_sites.count && estimator->held_sites.at[site].sampled > 0;
    return is_logged ? estimator->held_sites.at[site] : process->held;
}

static double cpu_of(const struct estimator *estimator, const struct tm_total *total)
{
    if (total->key.origin != TM_FROM_THREAD_SAMPLES && total->key.origin != TM_FROM_PAUSES)
        return 0;
    const struct process_estimate *process = process_of(estimator, total);
    double time = (double)total->weight * process->calibration.scale;
    if (total->key.origin == TM_FROM_PAUSES)
        return time;
    if (total->key.flags & TM_TALLY_PAUSED || !tm_site_works(&estimator->estimate->judgement, total->key.site))
        return 0;
    struct usage usage = usage_of(estimator, total);
    return usage.sampled > 0 ? time * usage.cpu / usage.sampled : time;
}

static void keep_within_capacity(struct estimator *estimator)
{
    const struct tm_result *result = estimator->result;
    TM_EACH_ROW(const struct tm_total, total, &result->tally.totals)
        process_of(estimator, total)->cpu += cpu_of(estimator, total);
    const struct tm_summary *summary = &result->summary;
    int64_t span = TM_MAX(summary->to - summary->from, estimator->estimate->period);
    double capacity = (double)span * tm_result_processors(result);
    for (size_t i = 0; i < result->round_logs.count; i++) {
        struct process_estimate *process = &estimator->processes[i];
        process->cpu += process->calibration.unsampled;
        process->scale = process->cpu > capacity ? capacity / process->cpu : 1;
    }
}

/* Rounds running sums, so that many small amounts still add up: times to microseconds, and counts to intervals. */
struct rounder {
    int64_t period;
    double exact;
    struct tm_cpu_amount given;
};

static struct tm_cpu_amount round_next(struct rounder *rounder, double time)
{
    const double slack = 1e-3; /* of a microsecond, for the error of the sum */
    struct tm_cpu_amount before = rounder->given;
    rounder->exact = fmin(rounder->exact + time, 0x1p60);
    rounder->given.time = tm_round(rounder->exact / 1000 - 0.5 + slack) * 1000;
    rounder->given.time = TM_MAX(rounder->given.time, before.time);
    rounder->given.count = (rounder->given.time + rounder->period / 2) / rounder->period;
    return (struct tm_cpu_amount){rounder->given.count - before.count, rounder->given.time - before.time};
}

static void add_unsampled(struct estimator *estimator, struct tm_unsampled unsampled)
{
    if (unsampled.amount.time)
        TM_PUSH(estimator->result->pool, &estimator->estimate->unsampled, unsampled);
}

static void hand_out_rest_of_clocks(struct estimator *estimator, struct rounder *rounder)
{
    const struct tm_result *result = estimator->result;
    for (size_t i = 0; result->clock_log && i < result->clock_log->clocks.count; i++) {
        const struct tm_clock *clock = &result->clock_log->clocks.at[i];
        const struct tm_reading_shares *shares = estimator->estimate->clock_shares.readings[i];
        for (size_t j = 0; j < clock->readings.count; j++)
            add_unsampled(estimator,
                          (struct tm_unsampled){.process = clock->process,
                                                .thread = clock->thread,
                                                .start = TM_MAX(clock->readings.at[j].from, result->summary.from),
                                                .amount = round_next(rounder, shares[j].unsampled)});
    }
}

/* The processor time of one total, before it is rounded. */
struct exact_amount {
    struct tm_process_id process;
    struct tm_stack_handle stack;
    struct tm_tally_key key;
    uint32_t total;
    double cpu;
};
typedef TM_VEC(struct exact_amount) exact_amounts;

/* The order of the totals and of the sites depends on what else the pass collected, but that of stacks is the trace's.
 * This order also keeps the parts of a stack together, so their sum is rounded alike however the tally divides it. */
static int in_rounding_order(const void *left, const void *right, void *unused)
{
    const struct exact_amount *a = left, *b = right;
    if (a->process.index != b->process.index)
        return TM_COMPARE(a->process.index, b->process.index);
    if (a->stack.index != b->stack.index)
        return TM_COMPARE(a->stack.index, b->stack.index);
    if (a->key.site.index != b->key.site.index)
        return TM_COMPARE(a->key.site.index, b->key.site.index);
    if (a->key.origin != b->key.origin)
        return TM_COMPARE(a->key.origin, b->key.origin);
    if (a->key.thread.index != b->key.thread.index)
        return TM_COMPARE(a->key.thread.index, b->key.thread.index);
    if (a->key.route.index != b->key.route.index)
        return TM_COMPARE(a->key.route.index, b->key.route.index);
    return TM_COMPARE(a->total, b->total);
}

static exact_amounts list_exact_amounts(const struct estimator *estimator)
{
    const struct tm_result *result = estimator->result;
    const double *clocked = estimator->estimate->clock_shares.totals;
    exact_amounts amounts = {0};
    for (uint32_t i = 0; i < result->tally.totals.count; i++) {
        const struct tm_total *total = tm_table_row(&result->tally.totals, i);
        const struct tm_site *site = &result->sites.all.at[total->key.site.index];
        bool is_clocked = clocked && tm_has_clocks(result->clock_log, tm_process_of_total(result, total));
        double cpu = is_clocked ? clocked[i] : cpu_of(estimator, total) * process_of(estimator, total)->scale;
        if (cpu > 0)
            TM_PUSH(estimator->scratch, &amounts,
                    (struct exact_amount){
                        .process = site->process, .stack = site->stack, .key = total->key, .total = i, .cpu = cpu});
    }
    TM_SORT(estimator->scratch, &amounts, in_rounding_order, NULL);
    return amounts;
}

static void hand_out_amounts(struct estimator *estimator)
{
    const struct tm_result *result = estimator->result;
    struct rounder rounder = {.period = estimator->estimate->period};
    exact_amounts amounts = list_exact_amounts(estimator);
    TM_EACH(const struct exact_amount, amount, &amounts)
        estimator->estimate->amounts[amount->total] = round_next(&rounder, amount->cpu);
    for (struct tm_process_id id = {0}; id.index < result->round_logs.count; id.index++) {
        const struct process_estimate *process = &estimator->processes[id.index];
        struct tm_cpu_amount amount = round_next(&rounder, process->calibration.unsampled * process->scale);
        add_unsampled(estimator, (struct tm_unsampled){.process = id, .start = result->summary.from, .amount = amount});
    }
    hand_out_rest_of_clocks(estimator, &rounder);
}

static bool are_same_rules(const struct tm_frame_rules *a, const struct tm_frame_rules *b)
{
    return a->waits.at == b->waits.at && a->work.at == b->work.at;
}

const struct tm_cpu_estimate *tm_estimate_cpu(const struct tm_profile_context *context,
                                              const struct tm_frame_rules *rules)
{
    const struct tm_result *result = context->result;
    if (context->cache->cpu_estimate && are_same_rules(&context->cache->cpu_estimate->rules, rules))
        return context->cache->cpu_estimate;
    struct tm_cpu_estimate *estimate = TM_NEW(result->pool, struct tm_cpu_estimate);
    *estimate = (struct tm_cpu_estimate){
        .rules = *rules,
        .judgement = tm_judge_sites(context, rules),
        .amounts = TM_ARRAY(result->pool, struct tm_cpu_amount, result->tally.totals.count),
        .period = TM_NOMINAL_INTERVAL,
    };
    struct tm_pool *scratch = tm_pool_child(result->pool);
    struct estimator estimator = {
        .result = result,
        .estimate = estimate,
        .scratch = scratch,
        .sites = TM_ARRAY(scratch, struct usage, result->sites.all.count),
        .processes = TM_ARRAY(scratch, struct process_estimate, result->summary.processes.count),
    };
    for (struct tm_process_id process = {0}; process.index < result->round_logs.count; process.index++) {
        if (tm_has_clocks(result->clock_log, process))
            continue;
        estimator.processes[process.index].calibration = tm_calibrate(result, process, &estimate->judgement);
        estimate->counters = TM_MAX(estimate->counters, estimator.processes[process.index].calibration.counters);
        estimate->is_crowded |= was_crowded(&estimator, process);
        measure_usage(&estimator, process);
        measure_hold_ups(&estimator, process);
    }
    if (result->clock_log) {
        estimate->clock_shares = tm_share_clocks(result, &estimate->judgement);
        estimate->counters = TM_COUNTERS_OF_THREADS;
    }
    keep_within_capacity(&estimator);
    hand_out_amounts(&estimator);
    tm_pool_destroy(scratch);
    return context->cache->cpu_estimate = estimate;
}
