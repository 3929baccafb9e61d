#include "fleet/trend/steps.h"

#include <math.h>
#include <stdlib.h>

static const double SPIKE = 4;        /* times the usual move from one point to the next */
static const double LEAST_ODDS = 1.2; /* the factor by which share / (1 - share) must change */
static const double TINY_VARIANCE = 1e-12;

struct split {
    size_t at;
    double before, after; /* mean levels */
    struct tm_noise noise;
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

static double middle_of_three(const double *values)
{
    return fmax(fmin(values[0], values[1]), fmin(fmax(values[0], values[1]), values[2]));
}

/* An end looks further, or a spike of two points next to it would make it their third. */
static double expected_at(const double *values, size_t count, size_t index)
{
    if (index > 0 && index < count - 1)
        return middle_of_three(values + index - 1);
    double nearest[2 * TM_LASTING - 1];
    memcpy(nearest, index ? values + count - TM_COUNT(nearest) : values, sizeof nearest);
    return tm_median(nearest, TM_COUNT(nearest));
}

double *tm_levels_of(struct tm_pool *pool, const double *shares, size_t count)
{
    double *levels = TM_ARRAY(pool, double, count);
    double *raw = tm_resize(pool, NULL, count, sizeof *raw);
    for (size_t i = 0; i < count; i++)
        raw[i] = asin(sqrt(fmin(1, fmax(0, shares[i]))));
    for (size_t i = 1; i < count; i++)
        levels[i - 1] = fabs(raw[i] - raw[i - 1]);
    double usual_move = tm_median(levels, count - 1);
    for (size_t i = 0; i < count; i++) {
        double expected = expected_at(raw, count, i);
        levels[i] = fabs(raw[i] - expected) > SPIKE * usual_move ? expected : raw[i];
    }
    tm_release(pool, raw);
    return levels;
}

static double share_of(double level)
{
    return sin(level) * sin(level);
}

/* The place where two levels fit best. */
static struct split best_split(const double *levels, size_t count)
{
    double sum = 0, head = 0, best_gain = -1;
    for (size_t i = 0; i < count; i++)
        sum += levels[i];
    struct split best = {0};
    for (size_t at = 1; at <= count - TM_LASTING; at++) {
        head += levels[at - 1];
        double before = head / (double)at, after = (sum - head) / (double)(count - at);
        double gain = (after - before) * (after - before) * (double)at * (double)(count - at);
        if (at >= TM_LASTING && gain > best_gain) {
            best_gain = gain;
            best = (struct split){.at = at, .before = before, .after = after, .noise.freedom = (double)count - 2};
        }
    }
    for (size_t i = 0; i < count; i++) {
        double deviation = levels[i] - (i < best.at ? best.before : best.after);
        best.noise.squares += deviation * deviation;
    }
    return best;
}

struct tm_noise tm_noise_of(const double *levels, size_t count)
{
    return best_split(levels, count).noise;
}

static bool is_at_new_level(const struct split *split, double level)
{
    return fabs(level - split->after) < fabs(level - split->before);
}

static bool lasts(const struct split *split, const double *levels, size_t count)
{
    size_t new_points = 0;
    for (size_t i = split->at; i < count; i++)
        new_points += is_at_new_level(split, levels[i]);
    return new_points >= TM_LASTING && is_at_new_level(split, middle_of_three(levels + count - 3));
}

static bool is_large(const struct split *split, const struct tm_step_rule *rule)
{
    double low = share_of(fmin(split->before, split->after)), high = share_of(fmax(split->before, split->after));
    return high - low >= rule->least_step && high * (1 - low) >= LEAST_ODDS * low * (1 - high);
}

/* Student's t test, through the normal deviate that has nearly the same tail. */
static double chance_by_noise(const struct split *split, size_t count, const struct tm_step_rule *rule)
{
    double freedom = split->noise.freedom + rule->others.freedom;
    double own = split->noise.squares / split->noise.freedom;
    double pooled = (split->noise.squares + rule->others.squares) / freedom;
    double variance = fmax(fmax(own, pooled), fmax(rule->least_variance, TINY_VARIANCE));
    double step = split->after - split->before;
    double t_squared = step * step / (variance * (1 / (double)split->at + 1 / (double)(count - split->at)));
    double deviate = sqrt((freedom - 0.5) * log1p(t_squared / freedom));
    return erfc(deviate / sqrt(2));
}

void tm_find_steps(struct tm_pool *pool, const double *levels, size_t count, const struct tm_step_rule *rule,
                   tm_level_changes *found)
{
    /* Each step parts its range in two, which are searched in turn. */
    tm_level_changes ranges = {0};
    size_t first_found = found->count;
    TM_PUSH(pool, &ranges, (struct tm_level_change){.to = count});
    while (ranges.count) {
        struct tm_level_change range = ranges.at[--ranges.count];
        size_t size = range.to - range.from;
        if (size < (size_t)2 * TM_LASTING)
            continue;
        struct split split = best_split(levels + range.from, size);
        if (!is_large(&split, rule) || !lasts(&split, levels + range.from, size) ||
            chance_by_noise(&split, size, rule) > rule->chance)
            continue;
        range.at = range.from + split.at;
        TM_PUSH(pool, found, range);
        TM_PUSH(pool, &ranges, (struct tm_level_change){.from = range.from, .to = range.at});
        TM_PUSH(pool, &ranges, (struct tm_level_change){.from = range.at, .to = range.to});
    }
    tm_release(pool, ranges.at);

    /* A level reaches only as far as the neighbouring steps. */
    for (size_t i = first_found; i < found->count; i++) {
        struct tm_level_change *step = &found->at[i];
        for (size_t other = first_found; other < found->count; other++) {
            size_t at = found->at[other].at;
            if (at < step->at)
                step->from = TM_MAX(step->from, at);
            else if (at > step->at)
                step->to = TM_MIN(step->to, at);
        }
        for (size_t point = step->from; point < step->at; point++)
            step->before += share_of(levels[point]) / (double)(step->at - step->from);
        for (size_t point = step->at; point < step->to; point++)
            step->after += share_of(levels[point]) / (double)(step->to - step->at);
    }
}
