#include "topics/functions/functions.h"

static struct tm_function_weight *add_to_total(struct tm_table *functions, uint32_t name,
                                               const struct tm_sample *sample, int64_t weight)
{
    struct tm_function_weight *function = tm_table_put(functions, &name);
    if (function->last != sample)
        function->total = tm_add(function->total, weight);
    function->last = sample;
    return function;
}

struct tm_table tm_weigh_functions(struct tm_view *view)
{
    struct tm_table functions = tm_table_make(view->pool, sizeof(uint32_t), sizeof(struct tm_function_weight));
    bool own_only = view->options.own.count;
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        int64_t weight = sample->values[view->column];
        tm_view_load(view, sample->key.stack);
        TM_EACH(const struct tm_step, step, &view->steps)
            if (step->own || (!own_only && step->code))
                add_to_total(&functions, step->name, sample, weight);
        struct tm_function_weight *leaf = add_to_total(&functions, tm_view_self(view), sample, weight);
        leaf->self = tm_add(leaf->self, weight);
    }
    return functions;
}

static int by_total(const void *left, const void *right, void *view)
{
    const struct tm_function_weight *a = left, *b = right;
    if (a->total != b->total)
        return TM_COMPARE(b->total, a->total);
    if (a->self != b->self)
        return TM_COMPARE(b->self, a->self);
    return strcmp(tm_view_text(view, a->name), tm_view_text(view, b->name));
}

static int by_self(const void *left, const void *right, void *view)
{
    const struct tm_function_weight *a = left, *b = right;
    if (a->self != b->self)
        return TM_COMPARE(b->self, a->self);
    return by_total(left, right, view);
}

void tm_sort_functions(const struct tm_view *view, struct tm_table *functions, enum tm_weight_kind order)
{
    tm_sort(view->pool, functions->rows, functions->count, functions->row_size,
            order == TM_SELF_WEIGHT ? by_self : by_total, (void *)view);
}

static bool is_focused(const struct tm_view *view, size_t step, const char *focus)
{
    const struct tm_stack_tree *tree = view->profile->tree;
    return tm_frame_has_text(tree, tm_tree_frame(tree, view->steps.at[step].frame), focus);
}

static void add_to_focus(struct tm_focus *focus, struct tm_view *view, const struct tm_sample *sample, const char *part)
{
    struct tm_stack_tree *tree = view->profile->tree;
    int64_t weight = sample->values[view->column];
    tm_view_load(view, sample->key.stack);
    const struct tm_step *steps = view->steps.at;
    size_t last_entry = SIZE_MAX;
    for (size_t i = 0; i < view->steps.count; i++) {
        if (!is_focused(view, i, part))
            continue;
        bool is_first = i == 0, is_last = i + 1 == view->steps.count;
        tm_ranking_add(&focus->frames, steps[i].function, 0, sample, weight);
        if (is_first || !is_focused(view, i - 1, part)) {
            uint32_t caller = is_first ? tm_tree_add_text(tree, "[root]") : steps[i - 1].name;
            tm_ranking_add(&focus->callers, caller, 0, sample, weight);
            last_entry = i;
        }
        if (is_last || !is_focused(view, i + 1, part)) {
            bool calls_code = !is_last && steps[i + 1].code;
            uint32_t callee = calls_code ? steps[i + 1].name : tm_tree_add_text(tree, "[self]");
            tm_ranking_add(&focus->callees, callee, 0, sample, weight);
        }
    }
    if (last_entry != SIZE_MAX)
        tm_ranking_add(&focus->own_callers, tm_view_innermost_own(view, last_entry), 0, sample, weight);
}

struct tm_focus tm_weigh_focus(struct tm_view *view, const char *part)
{
    struct tm_table empty = tm_ranking_make(view->pool);
    struct tm_focus focus = {.frames = empty, .callers = empty, .callees = empty, .own_callers = empty};
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples)
        add_to_focus(&focus, view, sample, part);
    tm_ranking_sort(view, &focus.frames);
    tm_ranking_sort(view, &focus.callers);
    tm_ranking_sort(view, &focus.callees);
    tm_ranking_sort(view, &focus.own_callers);
    return focus;
}
