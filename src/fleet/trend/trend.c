#include "fleet/trend/trend.h"

#include <math.h>

#include "base/number.h"
#include "fleet/trend/drifts.h"
#include "fleet/trend/levels.h"

static const double FALSE_ALARM = 0.01; /* the chance that noise alone gives a step anywhere in an answer */
static const double OUTLYING_NOISE = 9; /* times a function's median variance: more is a group's own trouble */
enum { FEWEST_BYSTANDERS = 3, FEWEST_POINTS = 2 * TM_LASTING };

struct series {
    const struct group *group;
    double *shares;
    struct tm_levels levels; /* none if it cannot have a step */
    struct tm_noise noise;
    bool has_change;
};
typedef TM_VEC(struct series) series_list;

struct group {
    struct tm_trend_group shown;
    tm_cycles cycles;
    series_list selves; /* the self shares of its larger functions */
};

struct function {
    const char *name;
    series_list series; /* one for each group in which it is followed */
    double *sums;       /* by point, while a group is summed */
    bool is_shown;
};

struct search {
    struct tm_pool *pool;
    const struct tm_trend_question *question;
    struct function *functions, focus;
    double places; /* where a step could be, in all series */
    struct tm_trend *trend;
};

struct found {
    struct tm_trend_change change;
    struct function *function;
};
typedef TM_VEC(struct found) found_list;

bool tm_is_drift(const struct tm_trend_change *change)
{
    return change->end_utc != TM_UNKNOWN;
}

const char *tm_change_kind(const struct tm_trend_change *change)
{
    return tm_is_drift(change) ? "drift" : "step";
}

static int by_group_and_start(const void *left, const void *right, void *unused)
{
    const struct tm_trend_trace *a = left, *b = right;
    int order = strcmp(a->group, b->group);
    return order ? order : TM_COMPARE(a->start_utc, b->start_utc);
}

static void make_points(struct search *search, struct tm_trend_group *group, const struct tm_trend_trace *traces,
                        size_t count)
{
    for (const struct tm_trend_trace *trace = traces; trace < traces + count; trace++) {
        int64_t start = trace->start_utc - trace->start_utc % search->question->every;
        if (!group->points.count || group->points.at[group->points.count - 1].start_utc != start)
            TM_PUSH(search->pool, &group->points, (struct tm_trend_point){.start_utc = start});
        struct tm_trend_point *point = &group->points.at[group->points.count - 1];
        point->total += (double)trace->total;
        point->traces++;
        point->older_traces += trace->is_older_method;
    }
}

/* Turns sums into shares, and returns the highest. */
static double make_shares(const struct tm_trend_group *group, double *sums)
{
    double highest = 0;
    for (size_t i = 0; i < group->points.count; i++) {
        sums[i] = group->points.at[i].total > 0 ? sums[i] / group->points.at[i].total : 0;
        highest = TM_MAX(highest, sums[i]);
    }
    return highest;
}

static void follow(struct search *search, struct function *function, struct series series, bool is_large)
{
    size_t count = series.group->shown.points.count;
    if (is_large && count >= FEWEST_POINTS) {
        struct tm_leveled leveled = tm_level_shares(search->pool, series.shares, count, &series.group->cycles);
        series.levels = leveled.levels;
        series.noise = leveled.noise;
        search->places += (double)(count - FEWEST_POINTS + 1);
    }
    TM_PUSH(search->pool, &function->series, series);
}

/* Most functions never reach the smallest step, and are dropped here. */
static void keep_series(struct search *search, struct group *group, struct function *function)
{
    if (function->sums && make_shares(&group->shown, function->sums) >= search->question->least_percent / 100) {
        size_t size = group->shown.points.count * sizeof(double);
        struct series series = {.group = group, .shares = tm_copy(search->pool, function->sums, size)};
        TM_PUSH(search->pool, &group->selves, series);
        if (!search->question->focus)
            follow(search, function, series, true);
    }
    function->sums = NULL;
}

static void sum_group(struct search *search, const struct tm_trend_trace *trace, size_t count)
{
    const struct tm_trend_question *question = search->question;
    struct group *group = TM_NEW(search->pool, struct group);
    group->shown.name = trace->group;
    make_points(search, &group->shown, trace, count);
    size_t points = group->shown.points.count;
    search->trend->groups++;
    search->trend->short_groups += points < FEWEST_POINTS;

    double *focused = TM_ARRAY(search->pool, double, points);
    struct tm_pool *scratch = tm_pool_child(search->pool);
    int64_t *starts = TM_ARRAY(scratch, int64_t, points);
    for (size_t point = 0; point < points; point++)
        starts[point] = group->shown.points.at[point].start_utc;
    group->cycles = tm_cycles_of(search->pool, starts, points, question->every);
    for (size_t point = 0; point < points; point++) {
        for (const struct tm_trend_trace *end = trace + group->shown.points.at[point].traces; trace < end; trace++) {
            focused[point] += (double)trace->focused;
            for (size_t i = 0; i < trace->weight_count; i++) {
                struct function *function = &search->functions[trace->weights[i].function];
                if (!function->sums)
                    function->sums = TM_ARRAY(scratch, double, points);
                function->sums[point] += (double)trace->weights[i].self;
            }
        }
    }
    for (size_t id = 0; id < question->names.count; id++)
        keep_series(search, group, &search->functions[id]);
    tm_pool_destroy(scratch);
    if (question->focus) {
        bool is_large = make_shares(&group->shown, focused) >= question->least_percent / 100;
        follow(search, &search->focus, (struct series){.group = group, .shares = focused}, is_large);
    }
}

/* When one function changes, the shares of all the others are multiplied by one factor, which their median shows. */
static bool follows_others(struct tm_pool *pool, const struct series *series, const struct tm_level_change *step)
{
    /* The others are compared between a drift's halves, so its own share is too. */
    double own_before = step->is_drift ? tm_mean(series->shares, step->from, step->at) : step->before;
    double own_after = step->is_drift ? tm_mean(series->shares, step->at, step->to) : step->after;
    if (own_before <= 0 || own_after <= 0)
        return false;
    TM_VEC(double) factors = {0};
    TM_EACH(const struct series, other, &series->group->selves) {
        double before = tm_mean(other->shares, step->from, step->at),
               after = tm_mean(other->shares, step->at, step->to);
        if (before > 0 && after > 0)
            TM_PUSH(pool, &factors, log(after / before));
    }
    double common = factors.count >= FEWEST_BYSTANDERS ? tm_median(factors.at, factors.count) : 0;
    double own = log(own_after / own_before);
    tm_release(pool, factors.at);
    return fabs(own - common) < fabs(own) / 2;
}

static double older_part(const struct tm_trend_group *group, size_t from, size_t to)
{
    double part = 0;
    for (size_t i = from; i < to; i++)
        part += (double)group->points.at[i].older_traces / group->points.at[i].traces;
    return part / (double)(to - from);
}

static bool method_changed(const struct tm_trend_group *group, const struct tm_level_change *change)
{
    size_t before = change->is_drift ? change->from : change->at - TM_LASTING;
    size_t after = change->is_drift ? change->to - TM_LASTING : change->at;
    return older_part(group, before, before + TM_LASTING) != older_part(group, after, after + TM_LASTING);
}

static double sampling_variance(const struct tm_trend_group *group)
{
    double sum = 0;
    TM_EACH(const struct tm_trend_point, point, &group->points)
        sum += 1 / (4 * fmax(1, point->total));
    return sum / (double)group->points.count;
}

/* The most variance that one group adds to what is known of the function's noise. */
static double variance_cap(struct tm_pool *pool, const struct function *function)
{
    TM_VEC(double) variances = {0};
    TM_EACH(const struct series, series, &function->series)
        if (series->levels.count)
            TM_PUSH(pool, &variances, series->noise.squares / series->noise.freedom);
    double cap = variances.count ? OUTLYING_NOISE * tm_median(variances.at, variances.count) : 0;
    tm_release(pool, variances.at);
    return cap;
}

/* Finds how much of a change the later ones left, and when they undid it. */
static void follow_up(struct tm_trend_change *change, const struct tm_trend_group *group,
                      const struct tm_level_change *step, const struct tm_steps *steps, double least_step)
{
    bool is_rise = step->after > step->before;
    double nearest = step->after; /* of the levels since, to the one before the step */
    change->until_utc = TM_UNKNOWN;
    for (const struct tm_level_change *later = step + 1; later < steps->changes.at + steps->changes.count; later++) {
        nearest = is_rise ? fmin(nearest, later->after) : fmax(nearest, later->after);
        bool stands = is_rise ? tm_rise_matters(step->before, nearest, least_step)
                              : tm_rise_matters(nearest, step->before, least_step);
        if (!stands) {
            change->until_utc = group->points.at[later->is_drift ? later->to - 1 : later->at].start_utc;
            return;
        }
    }
    change->remaining_points = 100 * (nearest - step->before);
}

static void find_changes(struct search *search, struct function *function, found_list *found)
{
    struct tm_pool *pool = search->pool;
    double cap = variance_cap(pool, function);
    struct tm_noise all = {0};
    TM_EACH(struct series, series, &function->series) {
        series->noise.squares = fmin(series->noise.squares, cap * series->noise.freedom);
        all.squares += series->noise.squares;
        all.freedom += series->noise.freedom;
    }
    TM_EACH(struct series, series, &function->series) {
        if (!series->levels.count)
            continue;
        const struct tm_trend_group *group = &series->group->shown;
        struct tm_step_rule rule = {
            .others = {.squares = all.squares - series->noise.squares, .freedom = all.freedom - series->noise.freedom},
            .least_variance = search->question->counts_samples ? sampling_variance(group) : 0,
            .least_step = search->question->least_percent / 100,
            .chance = FALSE_ALARM / search->places,
        };
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_steps steps = tm_find_steps_and_drifts(scratch, &series->levels, &rule);
        TM_EACH(const struct tm_level_change, step, &steps.changes) {
            struct tm_trend_change change = {
                .group = group->name,
                .function = function->name,
                .since_utc = group->points.at[step->is_drift ? step->from : step->at].start_utc,
                .end_utc = step->is_drift ? group->points.at[step->to - 1].start_utc : TM_UNKNOWN,
                .before_percent = 100 * step->before,
                .after_percent = 100 * step->after,
                .follows_others = follows_others(pool, series, step),
                .method_changed = method_changed(group, step),
            };
            follow_up(&change, group, step, &steps, rule.least_step);
            series->has_change |= !change.follows_others;
            TM_PUSH(pool, found, (struct found){.change = change, .function = function});
        }
        tm_pool_destroy(scratch);
    }
}

static int by_size(const void *left, const void *right, void *unused)
{
    const struct tm_trend_change *a = &((const struct found *)left)->change;
    const struct tm_trend_change *b = &((const struct found *)right)->change;
    if (a->follows_others != b->follows_others)
        return TM_COMPARE(a->follows_others, b->follows_others);
    int order = TM_COMPARE(fabs(b->after_percent - b->before_percent), fabs(a->after_percent - a->before_percent));
    return order ? order : strcmp(a->function, b->function);
}

static void show(struct search *search, struct function *function)
{
    if (function->is_shown)
        return;
    function->is_shown = true;
    TM_EACH(const struct series, series, &function->series)
        TM_PUSH(search->pool, &search->trend->series,
                (struct tm_trend_series){.group = &series->group->shown,
                                         .function = function->name,
                                         .shares = series->shares,
                                         .has_change = series->has_change});
}

struct tm_trend tm_find_trend(struct tm_pool *pool, struct tm_trend_question *question)
{
    struct tm_trend trend = {0};
    struct search search = {.pool = pool,
                            .question = question,
                            .functions = TM_ARRAY(pool, struct function, question->names.count),
                            .focus.name = question->focus,
                            .trend = &trend};
    TM_SORT(pool, &question->traces, by_group_and_start, NULL);
    const struct tm_trend_trace *traces = question->traces.at;
    for (size_t first = 0, end = 0; first < question->traces.count; first = end) {
        while (end < question->traces.count && strcmp(traces[end].group, traces[first].group) == 0)
            end++;
        sum_group(&search, traces + first, end - first);
    }
    found_list found = {0};
    find_changes(&search, &search.focus, &found);
    for (size_t id = 0; id < question->names.count; id++) {
        search.functions[id].name = question->names.at[id];
        find_changes(&search, &search.functions[id], &found);
    }
    TM_SORT(pool, &found, by_size, NULL);
    show(&search, &search.focus);
    TM_EACH(const struct found, each, &found) {
        TM_PUSH(pool, &trend.changes, each->change);
        if (!each->change.follows_others)
            show(&search, each->function);
    }
    return trend;
}
