#include "topics/functions/details.h"

/* Stack 0 if the sample names no holder. */
static struct tm_node_id holder_of(const struct tm_view *view, const struct tm_sample *sample)
{
    size_t count;
    const struct tm_label *labels = tm_profile_labels(view->profile, sample->key.labels, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(tm_view_text(view, labels[i].key), TM_HOLDER_LABEL) == 0)
            return (struct tm_node_id){(uint32_t)labels[i].number};
    return (struct tm_node_id){0};
}

static uint32_t function_of(struct tm_view *view, struct tm_node_id stack)
{
    tm_view_load(view, stack);
    for (size_t step = view->steps.count; step--;)
        if (view->steps.at[step].own)
            return view->steps.at[step].name;
    return view->steps.at[view->leaf].name;
}

struct tm_holder_weights tm_weigh_holders(struct tm_view *view)
{
    struct tm_holder_weights weights = {.by_holder = tm_ranking_make(view->pool),
                                        .by_holder_and_waiter = tm_ranking_make(view->pool)};
    if (!view->profile->summary) /* an imported profile's label of that name is no stack */
        return weights;
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        struct tm_node_id stack = holder_of(view, sample);
        if (!stack.index)
            continue;
        uint32_t holder = function_of(view, stack), waiter = function_of(view, sample->key.stack);
        tm_ranking_add(&weights.by_holder, holder, 0, sample, sample->values[view->column]);
        tm_ranking_add(&weights.by_holder_and_waiter, holder, waiter, sample, sample->values[view->column]);
    }
    tm_ranking_sort(view, &weights.by_holder);
    tm_ranking_sort(view, &weights.by_holder_and_waiter);
    return weights;
}

struct tm_table tm_weigh_messages(struct tm_view *view)
{
    const struct tm_profile *profile = view->profile;
    struct tm_table ranking = tm_ranking_make(view->pool);
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        uint32_t message = tm_profile_label_value(profile, sample->key.labels, TM_MESSAGE_LABEL);
        if (message)
            tm_ranking_add(&ranking, tm_profile_label_value(profile, sample->key.labels, "type"), message, sample,
                           sample->values[view->column]);
    }
    tm_ranking_sort(view, &ranking);
    return ranking;
}
