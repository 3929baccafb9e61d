#include "fleet/trend/levels.h"

#include <math.h>
#include <stdlib.h>

#include "base/table.h"
#include "fleet/trend/drifts.h"

static const int64_t DAY = INT64_C(86400) * 1000000000;
static const double SPIKE = 4;       /* times the usual move from one point to the next */
static const double ROUNDING = 1e-6; /* a smaller difference of levels is none */
static const double LIKELY = 0.01;   /* the chance that noise gives this one series a likely step */
static const double FAINT = 1e-4;    /* is added to shares, so that 0 has a logarithm */
enum { AROUND = 2 * TM_LASTING - 1, FITTING_ROUNDS = 4 };
enum { STEP_COST = 3, SPIKE_COST = 2 }; /* in parameters, of which a rhythm has one for each phase */

/* One way to explain a series. */
struct model {
    struct tm_levels levels;
    struct tm_steps steps;
};

static int by_value(const void *left, const void *right)
{
    return TM_COMPARE(*(const double *)left, *(const double *)right);
}

double tm_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static tm_cycle cycle_of(struct tm_pool *pool, const int64_t *starts, size_t count, int64_t period)
{
    tm_cycle cycle = {0};
    struct tm_interner times = tm_interner_make(pool);
    for (size_t point = 0; point < count; point++) {
        int64_t time = starts[point] % period;
        uint32_t phase = tm_intern(&times, &time, sizeof time) - 1;
        TM_COVER(pool, &cycle, phase);
        TM_PUSH(pool, &cycle.at[phase], point);
    }
    return cycle;
}

tm_cycles tm_cycles_of(struct tm_pool *pool, const int64_t *starts, size_t count, int64_t every)
{
    const int64_t periods[] = {DAY, 7 * DAY};
    tm_cycles cycles = {0};
    for (size_t i = 0; i < TM_COUNT(periods); i++) {
        if (periods[i] % every)
            continue;
        tm_cycle cycle = cycle_of(pool, starts, count, periods[i]);
        if (cycle.count > 1 && count >= 2 * cycle.count)
            TM_PUSH(pool, &cycles, cycle);
    }
    return cycles;
}

/* The start of the `width` points around `index`. */
static size_t window_at(size_t index, size_t width, size_t count)
{
    return TM_MIN(index - TM_MIN(index, width / 2), count - width);
}

/* A spike is far from the median of the five points around it, which no point of a lasting level is. */
static struct tm_levels without_spikes(struct tm_pool *pool, const double *raw, size_t count, size_t fitted)
{
    double *calm = TM_ARRAY(pool, double, count);
    for (size_t i = 1; i < count; i++)
        calm[i - 1] = fabs(raw[i] - raw[i - 1]);
    double narrowing = (double)(count - fitted) / (double)count; /* a fitted rhythm takes some of the noise with it */
    double far = SPIKE * tm_median(calm, count - 1) / narrowing + ROUNDING;
    struct tm_levels levels = {.at = calm, .count = count, .fitted = fitted};
    for (size_t i = 0; i < count; i++) {
        double around[AROUND];
        memcpy(around, raw + window_at(i, AROUND, count), sizeof around);
        size_t above = 0, below = 0;
        for (size_t other = 0; other < AROUND; other++) {
            above += around[other] > raw[i] + far;
            below += around[other] < raw[i] - far;
        }
        bool is_spike = TM_MAX(above, below) > AROUND / 2;
        calm[i] = is_spike ? tm_median(around, AROUND) : raw[i];
        levels.spikes += is_spike;
    }
    return levels;
}

static struct model model_of(struct tm_pool *pool, const double *shares, size_t count, size_t fitted)
{
    double *raw = TM_ARRAY(pool, double, count);
    for (size_t i = 0; i < count; i++)
        raw[i] = tm_level_of(shares[i]);
    struct model model = {.levels = without_spikes(pool, raw, count, fitted)};
    struct tm_step_rule rule = {.chance = LIKELY / (double)count, .keeps_likeliest = true};
    model.steps = tm_find_steps_and_drifts(pool, &model.levels, &rule);
    return model;
}

/* Schwarz's criterion: the lower, the better. */
static double cost_of(const struct model *model)
{
    double count = (double)model->levels.count;
    size_t parameters = model->levels.fitted + STEP_COST * model->steps.terms + SPIKE_COST * model->levels.spikes;
    struct tm_noise noise = model->steps.noise;
    return count * log(noise.squares / noise.freedom + ROUNDING * ROUNDING) + (double)parameters * log(count);
}

double tm_mean(const double *values, size_t from, size_t to)
{
    double sum = 0;
    for (size_t i = from; i < to; i++)
        sum += values[i];
    return sum / (double)(to - from);
}

/* A rhythm multiplies a function's weight, whatever its level. So it adds to the logarithm of the share's odds. */
static double log_odds(double share)
{
    double within = fmin(1, fmax(0, share));
    return log((within + FAINT) / (1 - within + FAINT));
}

static double share_with_log_odds(double value)
{
    return (1 + 2 * FAINT) / (1 + exp(-value)) - FAINT;
}

/* A first guess that spikes and steps cannot spoil: each phase's median distance from a moving average. Gives the
 * log odds without it. */
static double *guess_rhythm(struct tm_pool *pool, const double *shares, size_t count, const tm_cycle *cycle)
{
    double *raw = TM_ARRAY(pool, double, count), *steady = TM_ARRAY(pool, double, count);
    double *distances = TM_ARRAY(pool, double, count);
    for (size_t i = 0; i < count; i++)
        raw[i] = log_odds(shares[i]);
    TM_EACH(const tm_phase, phase, cycle) {
        for (size_t i = 0; i < phase->count; i++) {
            size_t from = window_at(phase->at[i], cycle->count, count);
            distances[i] = raw[phase->at[i]] - tm_mean(raw, from, from + cycle->count);
        }
        double usual = tm_median(distances, phase->count);
        TM_EACH(const size_t, point, phase)
            steady[*point] = raw[*point] - usual;
    }
    return steady;
}

/* Takes out of each phase what the model has left in it. */
static void refine_rhythm(double *steady, const struct model *model, const tm_cycle *cycle)
{
    TM_EACH(const tm_phase, phase, cycle) {
        double seen = 0, due = 0;
        TM_EACH(const size_t, point, phase) {
            seen += tm_share_at_level(model->levels.at[*point]) / (double)phase->count;
            due += model->steps.expected[*point] / (double)phase->count;
        }
        double excess = log_odds(seen) - log_odds(due);
        TM_EACH(const size_t, point, phase)
            steady[*point] -= excess;
    }
}

/* Turns log odds into shares, scaled to have about this mean. */
static double *shares_around(struct tm_pool *pool, const double *steady, size_t count, double mean_share)
{
    double *shares = TM_ARRAY(pool, double, count);
    for (size_t i = 0; i < count; i++)
        shares[i] = share_with_log_odds(steady[i]);
    double shift = log_odds(mean_share) - log_odds(tm_mean(shares, 0, count));
    for (size_t i = 0; i < count; i++)
        shares[i] = share_with_log_odds(steady[i] + shift);
    return shares;
}

/* The rhythm and the steps are fitted in turn, each without the other. */
static struct model model_with_rhythm(struct tm_pool *pool, const double *shares, size_t count, const tm_cycle *cycle)
{
    double *steady = guess_rhythm(pool, shares, count, cycle);
    struct model model = {0};
    for (int round = 0; round < FITTING_ROUNDS; round++) {
        if (round)
            refine_rhythm(steady, &model, cycle);
        model = model_of(pool, shares_around(pool, steady, count, tm_mean(shares, 0, count)), count, cycle->count - 1);
    }
    return model;
}

struct tm_leveled tm_level_shares(struct tm_pool *pool, const double *shares, size_t count, const tm_cycles *cycles)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct model best = model_of(scratch, shares, count, 0);
    TM_EACH(const tm_cycle, cycle, cycles) {
        struct model model = model_with_rhythm(scratch, shares, count, cycle);
        if (cost_of(&model) < cost_of(&best))
            best = model;
    }
    struct tm_leveled leveled = {.levels = best.levels, .noise = best.steps.noise};
    leveled.levels.at = tm_copy(pool, best.levels.at, count * sizeof(double));
    tm_pool_destroy(scratch);
    return leveled;
}
