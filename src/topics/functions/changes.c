#include "topics/functions/changes.h"

#include <stdlib.h>

#include "transform/compare.h"

struct tm_pair_totals tm_pair_totals_of(const struct tm_profile *pair)
{
    struct tm_pair_totals totals = {.old = tm_profile_total(pair, TM_OLD), .new = tm_profile_total(pair, TM_NEW)};
    TM_EACH_ROW(const struct tm_sample, sample, &pair->samples) {
        bool in_old = sample->values[TM_OLD], in_new = sample->values[TM_NEW];
        totals.stacks_only_old += in_old && !in_new;
        totals.stacks_only_new += in_new && !in_old;
    }
    return totals;
}

/* Returns a table of tm_change, with only `old` and `new` filled in. */
static struct tm_table weigh_sides(struct tm_view *view, enum tm_weight_kind kind)
{
    struct tm_table rows = tm_table_make(view->pool, sizeof(uint32_t), sizeof(struct tm_change));
    for (size_t side = TM_OLD; side <= TM_NEW; side++) {
        view->column = side;
        struct tm_table functions = tm_weigh_functions(view);
        TM_EACH_ROW(const struct tm_function_weight, function, &functions) {
            struct tm_change *row = tm_table_put(&rows, &function->name);
            int64_t weight = kind == TM_SELF_WEIGHT ? function->self : function->total;
            if (side == TM_OLD)
                row->old = weight;
            else
                row->new = weight;
        }
    }
    return rows;
}

static int largest_first(const void *left, const void *right, void *view)
{
    const struct tm_change *a = left, *b = right;
    if (llabs(a->change) != llabs(b->change))
        return TM_COMPARE(llabs(b->change), llabs(a->change));
    if (a->change != b->change)
        return TM_COMPARE(b->change, a->change);
    return strcmp(tm_view_text(view, a->name), tm_view_text(view, b->name));
}

tm_changes tm_find_changes(struct tm_pool *pool, const struct tm_profile *pair, struct tm_view_options options,
                           enum tm_weight_kind kind)
{
    struct tm_view view = tm_view_make(pool, pair, options);
    struct tm_table rows = weigh_sides(&view, kind);
    tm_changes changes = {0};
    TM_EACH_ROW(struct tm_change, row, &rows) {
        row->change = tm_add(row->new, -row->old);
        bool has_weight = kind == TM_SELF_WEIGHT || strcmp(tm_view_text(&view, row->name), TM_NO_OWN_CODE) != 0;
        if (has_weight && row->change)
            TM_PUSH(pool, &changes, *row);
    }
    TM_SORT(pool, &changes, largest_first, &view);
    return changes;
}

struct tm_diff tm_diff_of(struct tm_pool *pool, const struct tm_profile *pair, struct tm_view_options options)
{
    struct tm_diff diff = {.pair = pair, .rows = options.rows};
    diff.of_self = tm_find_changes(pool, pair, options, TM_SELF_WEIGHT);
    diff.of_total = tm_find_changes(pool, pair, options, TM_TOTAL_WEIGHT);
    return diff;
}

double tm_largest_growth(struct tm_pool *pool, const struct tm_profile *pair, struct tm_view_options options)
{
    options.for_text = false; /* so that text and JSON get one verdict */
    struct tm_view view = tm_view_make(pool, pair, options);
    struct tm_table functions = weigh_sides(&view, TM_SELF_WEIGHT);
    int64_t old = tm_profile_total(pair, TM_OLD), growth = view.total - old;
    TM_EACH_ROW(const struct tm_change, function, &functions)
        growth = TM_MAX(growth, function->new - function->old);
    return tm_percent(growth, TM_MAX(old, 1));
}
