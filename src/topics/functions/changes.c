#include "topics/functions/changes.h"

#include <math.h>

#include "topics/functions/noise.h"

/* A smaller part of a weight is the error of scaling it. */
static const double ROUNDING = 1e-12;

struct function {
    uint32_t name;
    struct tm_measure sides[];
};

static size_t column_count(const struct tm_aligned *aligned)
{
    return aligned->variance_units ? 2 * aligned->sides : aligned->sides;
}

/* `sum` is of one of the aligned profile's columns. */
static void set_measure(const struct tm_aligned *aligned, struct tm_measure *sides, size_t column, int64_t sum)
{
    size_t side = column < aligned->sides ? column : column - aligned->sides;
    double scale = aligned->scales[side];
    if (column == side)
        sides[side].weight = scale * (double)sum;
    else
        sides[side].variance = scale * scale * aligned->variance_units[side] * (double)sum;
}

static struct tm_change change_of(const struct tm_measure *sides, size_t baselines, double sampling_bound)
{
    struct tm_change change = {.old = tm_mean_weight(sides, baselines),
                               .new = sides[baselines].weight,
                               .noise = tm_noise_of(sides, baselines, sampling_bound)};
    if (fabs(change.new - change.old) > ROUNDING * fabs(change.new))
        change.change = change.new - change.old;
    return change;
}

struct tm_change tm_change_of_total(struct tm_pool *pool, const struct tm_aligned *aligned)
{
    struct tm_measure *sides = TM_ARRAY(pool, struct tm_measure, aligned->sides);
    for (size_t column = 0; column < column_count(aligned); column++)
        set_measure(aligned, sides, column, tm_profile_total(aligned->profile, column));
    return change_of(sides, aligned->sides - 1, tm_sampling_bound(1));
}

/* Returns a table of struct function. */
static struct tm_table weigh_sides(struct tm_view *view, const struct tm_aligned *aligned, enum tm_weight_kind kind)
{
    size_t row_size = sizeof(struct function) + aligned->sides * sizeof(struct tm_measure);
    struct tm_table rows = tm_table_make(view->pool, sizeof(uint32_t), row_size);
    for (view->column = 0; view->column < column_count(aligned); view->column++) {
        struct tm_table weights = tm_weigh_functions(view);
        TM_EACH_ROW(const struct tm_function_weight, weight, &weights) {
            int64_t sum = kind == TM_SELF_WEIGHT ? weight->self : weight->total;
            if (!sum)
                continue;
            struct function *row = tm_table_put(&rows, &weight->name);
            set_measure(aligned, row->sides, view->column, sum);
        }
    }
    return rows;
}

static int largest_first(const void *left, const void *right, void *unused)
{
    const struct tm_change *a = left, *b = right;
    if (fabs(a->change) != fabs(b->change))
        return TM_COMPARE(fabs(b->change), fabs(a->change));
    if (a->change != b->change)
        return TM_COMPARE(b->change, a->change);
    return strcmp(a->name, b->name);
}

static bool is_beyond_noise(const struct tm_change *change)
{
    return fabs(change->change) > change->noise;
}

static int beyond_noise_first(const void *left, const void *right, void *unused)
{
    if (is_beyond_noise(left) != is_beyond_noise(right))
        return is_beyond_noise(left) ? -1 : 1;
    return largest_first(left, right, NULL);
}

tm_changes tm_find_changes(struct tm_pool *pool, const struct tm_aligned *aligned, struct tm_view_options options,
                           enum tm_weight_kind kind)
{
    struct tm_view view = tm_view_make(pool, aligned->profile, options);
    struct tm_table functions = weigh_sides(&view, aligned, kind);
    size_t baselines = aligned->sides - 1;
    double sampling_bound = tm_sampling_bound(functions.count);
    tm_changes changes = {0};
    TM_EACH_ROW(const struct function, function, &functions) {
        struct tm_change row = change_of(function->sides, baselines, sampling_bound);
        row.name = tm_copy_string(pool, tm_view_text(&view, function->name));
        bool has_weight = kind == TM_SELF_WEIGHT || strcmp(row.name, TM_NO_OWN_CODE) != 0;
        if (has_weight && row.change != 0)
            TM_PUSH(pool, &changes, row);
    }
    TM_SORT(pool, &changes, baselines > 1 ? beyond_noise_first : largest_first, NULL);
    return changes;
}

struct tm_lone_stacks tm_count_lone_stacks(const struct tm_aligned *aligned)
{
    struct tm_lone_stacks lone = {0};
    size_t baselines = aligned->sides - 1;
    TM_EACH_ROW(const struct tm_sample, sample, &aligned->profile->samples) {
        bool in_old = false, in_new = sample->values[baselines];
        for (size_t i = 0; i < baselines; i++)
            in_old |= sample->values[i] != 0;
        lone.only_old += in_old && !in_new;
        lone.only_new += in_new && !in_old;
    }
    return lone;
}
