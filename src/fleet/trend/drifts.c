#include "fleet/trend/drifts.h"

#include <math.h>

/* In variances of a point. It is high, so that a step stays one where a line fits it about as well. */
static const double SLOPE_PENALTY = 8;
/* A step of the stairs has passed among all series. What is left to show, at this chance, is that it is no slope. */
static const double GAP_BY_NOISE = 0.001;
static const double SHARPEST_BEND = 5; /* the factor by which a slope may change within one drift */
enum { SHORTEST_DRIFT = 2 * TM_LASTING };
/* A series is cut only at its stairs and at this many even places; at fewer, for a fit that only prepares another. */
enum { FINE_PLACES = 128, ROUGH_PLACES = 16 };
enum { NEAR_STEP = 7 }; /* the points of a slope that count as the side of a step */

/* Sums over the points before one. */
struct sums {
    double levels, squares, moments;
};

struct series {
    struct tm_pool *pool;
    const struct tm_levels *levels;
    const struct tm_step_rule *rule;
    const struct tm_steps *stairs; /* the fit by levels alone */
    struct sums *sums;
};

/* The line that fits the points from `from` up to `to`, which is not included. */
struct piece {
    size_t from, to;
    bool is_sloped;
    double mean, slope;
    double squares; /* of what it leaves unexplained */
};

struct fit {
    TM_VEC(struct piece) pieces;
    size_t terms; /* its cuts and slopes */
    struct tm_noise noise;
};

static double length_of(const struct piece *piece)
{
    return (double)(piece->to - piece->from);
}

static double middle_of(const struct piece *piece)
{
    return (double)(piece->from + piece->to - 1) / 2;
}

/* The squared distances of its points from its middle. */
static double spread_of(const struct piece *piece)
{
    double length = length_of(piece);
    return length * (length * length - 1) / 12;
}

static double slope_gain(const struct piece *piece)
{
    return piece->slope * piece->slope * spread_of(piece);
}

static double level_at(const struct piece *piece, double place)
{
    return piece->mean + piece->slope * (place - middle_of(piece));
}

/* The variance of that level, if a point's is 1. */
static double leverage_at(const struct piece *piece, double place)
{
    double distance = piece->is_sloped ? place - middle_of(piece) : 0;
    return 1 / length_of(piece) + distance * distance / spread_of(piece);
}

static struct piece piece_of(const struct series *series, size_t from, size_t to, bool is_sloped)
{
    const struct sums *first = &series->sums[from], *last = &series->sums[to];
    struct piece piece = {.from = from, .to = to, .is_sloped = is_sloped};
    double sum = last->levels - first->levels;
    piece.mean = sum / length_of(&piece);
    if (is_sloped)
        piece.slope = (last->moments - first->moments - middle_of(&piece) * sum) / spread_of(&piece);
    piece.squares = fmax(0, last->squares - first->squares - piece.mean * sum - slope_gain(&piece));
    return piece;
}

static double gap_between(const struct piece *left, const struct piece *right)
{
    double border = (double)left->to - 0.5;
    return level_at(right, border) - level_at(left, border);
}

/* The squared deviations that it would add to make the two meet. */
static double gap_gain(const struct piece *left, const struct piece *right)
{
    double border = (double)left->to - 0.5, gap = gap_between(left, right);
    return gap * gap / (leverage_at(left, border) + leverage_at(right, border));
}

static bool is_stair(const struct series *series, size_t place)
{
    TM_EACH(const struct tm_level_change, step, &series->stairs->changes)
        if (step->at == place)
            return true;
    return false;
}

/* The cheapest fit of the points before a place. */
struct prefix {
    size_t end;
    double cost;
    struct piece last;
    const struct prefix *rest;
};

struct penalties {
    double parameter, slope;
};

/* A cut has two parameters, its place and its gap, unless the pieces can be made to meet for less. */
static void try_last_piece(struct prefix *prefix, const struct prefix *rest, struct piece last,
                           struct penalties penalty)
{
    double cost = rest->cost + last.squares + (last.is_sloped ? penalty.slope : 0);
    if (rest->end && cost < prefix->cost) {
        bool can_meet = last.is_sloped || rest->last.is_sloped;
        cost += penalty.parameter + fmin(penalty.parameter, can_meet ? gap_gain(&rest->last, &last) : INFINITY);
    }
    if (cost < prefix->cost)
        *prefix = (struct prefix){.end = prefix->end, .cost = cost, .last = last, .rest = rest};
}

static struct fit fit_ending_in(const struct series *series, const struct prefix *whole)
{
    struct fit fit = {0};
    for (const struct prefix *prefix = whole; prefix->rest; prefix = prefix->rest)
        TM_PUSH(series->pool, &fit.pieces, (struct piece){0});
    size_t place = fit.pieces.count, slopes = 0;
    for (const struct prefix *prefix = whole; prefix->rest; prefix = prefix->rest) {
        fit.pieces.at[--place] = prefix->last;
        fit.noise.squares += prefix->last.squares;
        slopes += prefix->last.is_sloped;
    }
    size_t cuts = fit.pieces.count - 1;
    size_t used = 1 + 2 * cuts + slopes + series->levels->fitted + series->levels->spikes;
    fit.terms = cuts + slopes;
    fit.noise.freedom = fmax(1, (double)series->levels->count - (double)used);
    return fit;
}

static struct fit best_fit(const struct series *series, struct tm_noise noise, size_t places)
{
    size_t count = series->levels->count, stride = (count + places - 1) / places;
    double variance = tm_noise_variance(series->rule, noise);
    struct penalties penalty = {.parameter = log((double)count) * variance, .slope = SLOPE_PENALTY * variance};
    struct prefix *prefixes = TM_ARRAY(series->pool, struct prefix, places + series->stairs->changes.count + 1);
    struct prefix *prefix = prefixes;
    for (size_t end = TM_LASTING; end <= count; end++) {
        if (end % stride && end < count && !is_stair(series, end))
            continue;
        *++prefix = (struct prefix){.end = end, .cost = INFINITY};
        for (const struct prefix *rest = prefixes; rest->end + TM_LASTING <= end; rest++) {
            try_last_piece(prefix, rest, piece_of(series, rest->end, end, false), penalty);
            if (rest->end + SHORTEST_DRIFT <= end)
                try_last_piece(prefix, rest, piece_of(series, rest->end, end, true), penalty);
        }
    }
    return fit_ending_in(series, prefix);
}

/* The chance that noise explains as much as `gain`, among the pieces from `first` to `last`. */
static double chance_of(const struct series *series, struct tm_noise noise, const struct piece *first,
                        const struct piece *last, double gain)
{
    struct tm_noise nearby = {0};
    for (const struct piece *piece = first; piece <= last; piece++) {
        nearby.squares += piece->squares;
        nearby.freedom += length_of(piece) - (piece->is_sloped ? 2 : 1);
    }
    return tm_chance_by_noise(series->levels, series->rule, noise, nearby, gain);
}

static bool matters(const struct series *series, const struct tm_level_change *change)
{
    return tm_rise_matters(fmin(change->before, change->after), fmax(change->before, change->after),
                           series->rule->least_step);
}

/* Whether enough of its points are nearer to it than to a line `gap` above it. */
static bool lasts(const struct series *series, const struct piece *piece, double gap)
{
    size_t nearer = 0;
    for (size_t i = piece->from; i < piece->to; i++) {
        double deviation = series->levels->at[i] - level_at(piece, (double)i);
        nearer += fabs(deviation) < fabs(deviation - gap);
    }
    return nearer >= tm_shortest_level(series->levels);
}

/* How much better the two fit than one line, which may bend between them if each is long enough for a slope. */
static double gain_over_line(const struct series *series, const struct piece *left, const struct piece *right)
{
    double squares = piece_of(series, left->from, right->to, true).squares;
    if (fmin(length_of(left), length_of(right)) >= SHORTEST_DRIFT) {
        struct piece before = piece_of(series, left->from, left->to, true);
        struct piece after = piece_of(series, right->from, right->to, true);
        squares = before.squares + after.squares + gap_gain(&before, &after);
    }
    return fmax(0, squares - left->squares - right->squares);
}

/* Gives the gap between `left` and the next piece, and whether it is a step. */
static bool step_after(const struct series *series, const struct fit *fit, const struct piece *left,
                       struct tm_level_change *step)
{
    const struct piece *right = left + 1;
    double border = (double)left->to - 0.5, before = level_at(left, border), after = level_at(right, border);
    *step = (struct tm_level_change){
        .from = left->is_sloped ? left->to - TM_MIN(left->to - left->from, NEAR_STEP) : left->from,
        .at = left->to,
        .to = right->is_sloped ? TM_MIN(right->to, right->from + NEAR_STEP) : right->to,
        .before = tm_share_at_level(before),
        .after = tm_share_at_level(after),
    };
    double gap = after - before, gain = fmin(gap_gain(left, right), gain_over_line(series, left, right));
    double chance = is_stair(series, step->at) ? GAP_BY_NOISE : series->rule->chance;
    return matters(series, step) && chance_of(series, fit->noise, left, right, gain) <= chance &&
           lasts(series, left, gap) && lasts(series, right, -gap);
}

/* A drift's faint end hides in the level piece beside it. Gives how many of that piece's points the line takes to
 * cross `distance` to it. */
static size_t reach_into(const struct piece *beside, double distance, double slope)
{
    if (beside->is_sloped)
        return 0;
    return (size_t)fmin(floor(length_of(beside) / 2), fmax(0, round(distance / slope)));
}

/* Gives the change along these sloped pieces, and whether it is a drift. */
static bool drift_along(const struct series *series, const struct fit *fit, const struct piece *first,
                        const struct piece *last, struct tm_level_change *drift)
{
    size_t from = first->from, to = last->to;
    double before = level_at(first, (double)from), after = level_at(last, (double)(to - 1)), gain = 0;
    struct tm_level_change gap;
    if (from > 0 && !step_after(series, fit, first - 1, &gap))
        from -= reach_into(first - 1, before - first[-1].mean, first->slope);
    if (to < series->levels->count && !step_after(series, fit, last, &gap))
        to += reach_into(last + 1, last[1].mean - after, last->slope);
    *drift = (struct tm_level_change){.is_drift = true,
                                      .from = from,
                                      .at = (from + to) / 2,
                                      .to = to,
                                      .before = tm_share_at_level(level_at(first, (double)from)),
                                      .after = tm_share_at_level(level_at(last, (double)(to - 1)))};
    for (const struct piece *piece = first; piece <= last; piece++)
        gain += slope_gain(piece);
    return matters(series, drift) && chance_of(series, fit->noise, first, last, gain) <= series->rule->chance;
}

static bool are_alike(double slope, double other)
{
    return slope * other > 0 && fmax(slope / other, other / slope) <= SHARPEST_BEND;
}

/* Like slopes with no step between them are one drift, which bends. */
static struct tm_steps changes_in(const struct series *series, const struct fit *fit)
{
    struct tm_steps found = {.noise = fit->noise, .terms = fit->terms};
    found.expected = TM_ARRAY(series->pool, double, series->levels->count);
    const struct piece *first = fit->pieces.at;
    TM_EACH(const struct piece, piece, &fit->pieces) {
        for (size_t i = piece->from; i < piece->to; i++)
            found.expected[i] = tm_share_at_level(level_at(piece, (double)i));
        struct tm_level_change step, drift;
        bool is_last = piece->to == series->levels->count;
        bool has_step = !is_last && step_after(series, fit, piece, &step);
        if (!is_last && !has_step && are_alike(piece->slope, piece[1].slope))
            continue;
        if (piece->is_sloped && drift_along(series, fit, first, piece, &drift))
            TM_PUSH(series->pool, &found.changes, drift);
        if (has_step)
            TM_PUSH(series->pool, &found.changes, step);
        first = piece + 1;
    }
    return found;
}

/* Most series have neither steps nor a slope, and are spared the search. */
static bool may_drift(const struct series *series)
{
    if (series->stairs->changes.count && !series->stairs->is_guess)
        return true;
    struct piece line = piece_of(series, 0, series->levels->count, true);
    struct tm_noise noise = {.squares = line.squares, .freedom = length_of(&line) - 2};
    return chance_of(series, noise, &line, &line, slope_gain(&line)) <= series->rule->chance;
}

struct tm_steps tm_find_steps_and_drifts(struct tm_pool *pool, const struct tm_levels *levels,
                                         const struct tm_step_rule *rule)
{
    struct tm_steps stairs = tm_find_steps(pool, levels, rule);
    struct sums *sums = TM_ARRAY(pool, struct sums, levels->count + 1);
    for (size_t i = 0; i < levels->count; i++)
        sums[i + 1] = (struct sums){.levels = sums[i].levels + levels->at[i],
                                    .squares = sums[i].squares + levels->at[i] * levels->at[i],
                                    .moments = sums[i].moments + (double)i * levels->at[i]};
    struct series series = {.pool = pool, .levels = levels, .rule = rule, .stairs = &stairs, .sums = sums};
    if (!may_drift(&series))
        return stairs;
    /* Stairs leave a part of a slope as noise, so the first fit serves to measure the noise for the second. */
    struct fit fit = best_fit(&series, stairs.noise, ROUGH_PLACES);
    fit = best_fit(&series, fit.noise, rule->keeps_likeliest ? ROUGH_PLACES : FINE_PLACES);
    struct tm_steps found = changes_in(&series, &fit);
    TM_EACH(const struct tm_level_change, change, &found.changes)
        if (change->is_drift)
            return found;
    return stairs;
}
