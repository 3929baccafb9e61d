#include "fleet/trend/steps.h"

#include <math.h>

static const double LEAST_ODDS = 1.2;       /* the factor by which share / (1 - share) must change */
static const double SPIKES_IN_A_ROW = 0.01; /* the most chance that a series' spikes have of lining up as a level */
static const double TINY_VARIANCE = 1e-12;

/* A series in pieces. Cut 0 is its start and the last is its end, so those between them are steps. */
struct fit {
    const struct tm_levels *levels;
    const struct tm_step_rule *rule;
    double *sums, *squares; /* of the levels before each point */
    size_t shortest;        /* the points that a level must hold in this series */
    TM_VEC(size_t) cuts;
};

double tm_level_of(double share)
{
    return asin(sqrt(fmin(1, fmax(0, share))));
}

double tm_share_at_level(double level)
{
    double root = sin(fmin(tm_level_of(1), fmax(0, level)));
    return root * root;
}

bool tm_rise_matters(double low, double high, double least_step)
{
    return high - low >= least_step && high * (1 - low) >= LEAST_ODDS * low * (1 - high);
}

static double mean(const struct fit *fit, size_t from, size_t to)
{
    return (fit->sums[to] - fit->sums[from]) / (double)(to - from);
}

static double squared_deviations(const struct fit *fit, size_t from, size_t to)
{
    double level = mean(fit, from, to);
    return fmax(0, fit->squares[to] - fit->squares[from] - level * level * (double)(to - from));
}

/* How much of the range's squared deviations a step at `at` explains. */
static double gain(const struct fit *fit, size_t from, size_t at, size_t to)
{
    double step = mean(fit, at, to) - mean(fit, from, at);
    return step * step * (double)(at - from) * (double)(to - at) / (double)(to - from);
}

/* The place where two levels fit best. Of equals it is the nearest to the middle, so a flat series is halved. */
static size_t best_place(const struct fit *fit, size_t from, size_t to)
{
    size_t best = (from + to) / 2;
    double best_gain = gain(fit, from, best, to) + TINY_VARIANCE;
    for (size_t at = from + TM_LASTING; at + TM_LASTING <= to; at++) {
        double here = gain(fit, from, at, to);
        if (here > best_gain) {
            best = at;
            best_gain = here;
        }
    }
    return best;
}

static void cut_into_pieces(struct tm_pool *pool, struct fit *fit)
{
    TM_VEC(size_t) ends = {0}; /* of the pieces that are still to be cut, the nearest last */
    TM_PUSH(pool, &fit->cuts, 0);
    TM_PUSH(pool, &ends, fit->levels->count);
    while (ends.count) {
        size_t from = fit->cuts.at[fit->cuts.count - 1], to = ends.at[ends.count - 1];
        if (to - from >= (size_t)2 * TM_LASTING) {
            TM_PUSH(pool, &ends, best_place(fit, from, to));
        } else {
            TM_PUSH(pool, &fit->cuts, to);
            ends.count--;
        }
    }
    tm_release(pool, ends.at);
}

static size_t step_count(const struct fit *fit)
{
    return fit->cuts.count - 2;
}

/* A step takes two degrees of freedom, for its place and its level. The first one's place is in the rule's chance. */
static struct tm_noise noise_of(const struct fit *fit)
{
    size_t used = TM_MAX(1, 2 * step_count(fit)) + fit->levels->fitted + fit->levels->spikes;
    struct tm_noise noise = {.freedom = fmax(1, (double)fit->levels->count - (double)used)};
    for (size_t i = 1; i < fit->cuts.count; i++)
        noise.squares += squared_deviations(fit, fit->cuts.at[i - 1], fit->cuts.at[i]);
    return noise;
}

static struct tm_level_change change_at(const struct fit *fit, size_t cut)
{
    return (struct tm_level_change){
        .from = fit->cuts.at[cut - 1], .at = fit->cuts.at[cut], .to = fit->cuts.at[cut + 1]};
}

static size_t points_nearer(const struct fit *fit, size_t from, size_t to, double level, double other)
{
    size_t count = 0;
    for (size_t i = from; i < to; i++)
        count += fabs(fit->levels->at[i] - level) < fabs(fit->levels->at[i] - other);
    return count;
}

static bool matters_and_lasts(const struct fit *fit, struct tm_level_change step)
{
    double before = mean(fit, step.from, step.at), after = mean(fit, step.at, step.to);
    return tm_rise_matters(tm_share_at_level(fmin(before, after)), tm_share_at_level(fmax(before, after)),
                           fit->rule->least_step) &&
           points_nearer(fit, step.from, step.at, before, after) >= fit->shortest &&
           points_nearer(fit, step.at, step.to, after, before) >= fit->shortest;
}

double tm_noise_variance(const struct tm_step_rule *rule, struct tm_noise series)
{
    double pooled = (series.squares + rule->others.squares) / (series.freedom + rule->others.freedom);
    return fmax(fmax(series.squares / series.freedom, pooled), fmax(rule->least_variance, TINY_VARIANCE));
}

/* Student's t test, through the normal deviate that has nearly the same tail. */
double tm_chance_by_noise(const struct tm_levels *levels, const struct tm_step_rule *rule, struct tm_noise series,
                          struct tm_noise nearby, double explained)
{
    double freedom = series.freedom + rule->others.freedom;
    double variance = fmax(nearby.squares / nearby.freedom, tm_noise_variance(rule, series));
    /* The error of a fitted rhythm is in both levels. */
    variance *= (double)levels->count / (double)(levels->count - levels->fitted);
    double t_squared = explained / variance;
    double deviate = sqrt((freedom - 0.5) * log1p(t_squared / freedom));
    return erfc(deviate / sqrt(2));
}

static double chance_by_noise(const struct fit *fit, struct tm_level_change step, struct tm_noise series)
{
    struct tm_noise nearby = {.squares = squared_deviations(fit, step.from, step.at) +
                                         squared_deviations(fit, step.at, step.to),
                              .freedom = (double)(step.to - step.from - 2)};
    return tm_chance_by_noise(fit->levels, fit->rule, series, nearby, gain(fit, step.from, step.at, step.to));
}

/* The weakest cut that is no step, or 0 if all are steps. */
static size_t weakest_failure(const struct fit *fit)
{
    struct tm_noise noise = noise_of(fit);
    size_t weakest = 0;
    double least_gain = INFINITY;
    for (size_t cut = 1; cut <= step_count(fit); cut++) {
        struct tm_level_change step = change_at(fit, cut);
        double here = gain(fit, step.from, step.at, step.to);
        if (here >= least_gain)
            continue;
        if (chance_by_noise(fit, step, noise) > fit->rule->chance || !matters_and_lasts(fit, step)) {
            weakest = cut;
            least_gain = here;
        }
    }
    return weakest;
}

/* Its neighbours then have more room, and move to where they fit best. */
static void remove_cut(struct fit *fit, size_t cut)
{
    size_t *cuts = fit->cuts.at;
    fit->cuts.count--;
    memmove(cuts + cut, cuts + cut + 1, (fit->cuts.count - cut) * sizeof *cuts);
    for (size_t near = TM_MAX(cut - 1, 1); near <= TM_MIN(cut, step_count(fit)); near++)
        cuts[near] = best_place(fit, cuts[near - 1], cuts[near + 1]);
}

/* Where spikes are common, three in a row are no level. */
size_t tm_shortest_level(const struct tm_levels *levels)
{
    double count = (double)levels->count, rate = (double)levels->spikes / count;
    size_t shortest = TM_LASTING;
    while (shortest < levels->count && count * pow(rate, (double)shortest) > SPIKES_IN_A_ROW)
        shortest++;
    return shortest;
}

static double mean_share(const struct tm_levels *levels, size_t from, size_t to)
{
    double sum = 0;
    for (size_t i = from; i < to; i++)
        sum += tm_share_at_level(levels->at[i]);
    return sum / (double)(to - from);
}

struct tm_steps tm_find_steps(struct tm_pool *pool, const struct tm_levels *levels, const struct tm_step_rule *rule)
{
    struct fit fit = {.levels = levels,
                      .rule = rule,
                      .sums = TM_ARRAY(pool, double, levels->count + 1),
                      .squares = TM_ARRAY(pool, double, levels->count + 1),
                      .shortest = tm_shortest_level(levels)};
    for (size_t i = 0; i < levels->count; i++) {
        fit.sums[i + 1] = fit.sums[i] + levels->at[i];
        fit.squares[i + 1] = fit.squares[i] + levels->at[i] * levels->at[i];
    }
    cut_into_pieces(pool, &fit);
    size_t fewest = rule->keeps_likeliest ? 1 : 0;
    while (step_count(&fit) > fewest) {
        size_t cut = weakest_failure(&fit);
        if (!cut)
            break;
        remove_cut(&fit, cut);
    }
    struct tm_steps steps = {.noise = noise_of(&fit),
                             .expected = TM_ARRAY(pool, double, levels->count),
                             .terms = step_count(&fit),
                             .is_guess = weakest_failure(&fit) != 0};
    for (size_t cut = 1; cut <= step_count(&fit); cut++) {
        struct tm_level_change step = change_at(&fit, cut);
        step.before = mean_share(levels, step.from, step.at);
        step.after = mean_share(levels, step.at, step.to);
        for (size_t i = step.from; i < step.to; i++)
            steps.expected[i] = i < step.at ? step.before : step.after;
        TM_PUSH(pool, &steps.changes, step);
    }
    return steps;
}
