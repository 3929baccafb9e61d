#include "topics/diff/diff.h"

#include "names/source_name.h"

/* Where only the total fails, functions are named until they make up this part of its growth, or are this many. */
static const double ENOUGH_EXPLAINED = 0.9;
enum { NAMED_FOR_TOTAL = 5 };

static bool is_above_limit(const struct tm_diff *diff, const struct tm_change *change)
{
    double old_total = diff->total.old > 0 ? diff->total.old : 1;
    return tm_grew_beyond_noise(change) && 100 * change->change / old_total > diff->question.limit;
}

static void add_regression(struct tm_pool *pool, struct tm_diff *diff, struct tm_change change)
{
    if (diff->question.how.source_names) {
        struct tm_text name = {.pool = pool};
        tm_put_source_name(&name, change.name);
        change.name = tm_text_string(&name);
    }
    TM_PUSH(pool, &diff->regressions, change);
}

/* The sides are aligned by their recorded names, whatever is printed. */
static void judge(struct tm_pool *pool, const struct tm_aligned *aligned, struct tm_diff *diff)
{
    struct tm_view_options view = diff->question.view;
    view.for_text = false;
    tm_changes changes = tm_find_changes(pool, aligned, view, TM_SELF_WEIGHT);
    TM_EACH(const struct tm_change, change, &changes)
        if (is_above_limit(diff, change))
            add_regression(pool, diff, *change);
    diff->total_fails = is_above_limit(diff, &diff->total);
    diff->fails = diff->total_fails || diff->regressions.count;
    if (!diff->total_fails || diff->regressions.count)
        return;
    double explained = 0;
    TM_EACH(const struct tm_change, change, &changes) {
        bool is_enough =
            diff->regressions.count == NAMED_FOR_TOTAL || explained >= ENOUGH_EXPLAINED * diff->total.change;
        if (change->change <= 0 || is_enough)
            continue;
        add_regression(pool, diff, *change);
        explained += change->change;
    }
}

/* One that is new may only have been renamed. */
static const struct tm_change *find_growth_in_callees(const struct tm_diff *diff)
{
    TM_EACH(const struct tm_change, change, &diff->of_total)
        if (change->old > 0 && is_above_limit(diff, change))
            return change;
    return NULL;
}

static const struct tm_diff_input *inputs_of(struct tm_pool *pool, const tm_sides *sides, const struct tm_profile *all)
{
    bool is_of_one_moment = tm_starts_with(all->columns[0].type, "inuse_");
    struct tm_diff_input *inputs = TM_ARRAY(pool, struct tm_diff_input, sides->count);
    for (size_t i = 0; i < sides->count; i++)
        inputs[i] = (struct tm_diff_input){.name = sides->at[i].name,
                                           .duration = is_of_one_moment ? 0 : sides->at[i].profile->duration,
                                           .total = tm_profile_total(all, i),
                                           .work = sides->at[i].work};
    return inputs;
}

const struct tm_diff *tm_diff_of(struct tm_pool *pool, const tm_sides *sides, const struct tm_diff_question *question,
                                 struct tm_error *error)
{
    struct tm_aligned aligned;
    if (!tm_align(pool, sides, question->how, &aligned, error))
        return NULL;
    size_t baselines = sides->count - 1;
    struct tm_diff *diff = TM_NEW(pool, struct tm_diff);
    *diff = (struct tm_diff){.question = *question,
                             .pair = tm_pair_of(&aligned),
                             .baselines = baselines,
                             .inputs = inputs_of(pool, sides, aligned.profile),
                             .new_work = sides->at[baselines].work,
                             .total = tm_change_of_total(pool, &aligned),
                             .lone_stacks = tm_count_lone_stacks(&aligned)};
    for (size_t i = 0; i < baselines; i++)
        diff->old_work += (double)sides->at[i].work;
    diff->old_work /= (double)baselines;
    diff->of_self = tm_find_changes(pool, &aligned, question->view, TM_SELF_WEIGHT);
    diff->of_total = tm_find_changes(pool, &aligned, question->view, TM_TOTAL_WEIGHT);
    if (!question->has_limit)
        return diff;
    struct tm_comparison as_recorded = question->how;
    as_recorded.source_names = false;
    if (question->how.source_names && !tm_align(pool, sides, as_recorded, &aligned, error))
        return NULL;
    judge(pool, &aligned, diff);
    if (!diff->fails && !question->view.own.count)
        diff->grew_in_callees = find_growth_in_callees(diff);
    return diff;
}
