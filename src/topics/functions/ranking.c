#include "topics/functions/ranking.h"

struct tm_table tm_ranking_make(struct tm_pool *pool)
{
    return tm_table_make(pool, 2 * sizeof(uint32_t), sizeof(struct tm_rank));
}

void tm_ranking_add(struct tm_table *ranking, uint32_t name, uint32_t second, const struct tm_sample *sample,
                    int64_t weight)
{
    struct tm_rank *rank = tm_table_put(ranking, (uint32_t[]){name, second});
    if (rank->last != sample)
        rank->weight = tm_add(rank->weight, weight);
    rank->last = sample;
}

static int heaviest_first(const void *left, const void *right, void *view)
{
    const struct tm_rank *a = left, *b = right;
    if (a->weight != b->weight)
        return TM_COMPARE(b->weight, a->weight);
    if (a->name != b->name)
        return strcmp(tm_view_text(view, a->name), tm_view_text(view, b->name));
    return strcmp(tm_view_text(view, a->second), tm_view_text(view, b->second));
}

void tm_ranking_sort(const struct tm_view *view, struct tm_table *ranking)
{
    tm_sort(view->pool, ranking->rows, ranking->count, ranking->row_size, heaviest_first, (void *)view);
}

/* The stacks that read alike. */
struct stack_group {
    uint32_t spelling;
    struct tm_node_id stack; /* one of them */
    int64_t weight;
};

static int heaviest_stack_first(const void *left, const void *right, void *unused)
{
    return TM_COMPARE(((const struct stack_group *)right)->weight, ((const struct stack_group *)left)->weight);
}

static struct tm_table group_stacks(struct tm_view *view)
{
    struct tm_table groups = tm_table_make(view->pool, sizeof(uint32_t), sizeof(struct stack_group));
    struct tm_interner spellings = tm_interner_make(view->pool);
    tm_ids names = {0};
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        tm_view_load(view, sample->key.stack);
        names.count = 0;
        TM_PUSH(view->pool, &names, view->type);
        for (size_t i = 0; i <= view->leaf; i++)
            TM_PUSH(view->pool, &names, view->steps.at[i].function);
        uint32_t spelling = tm_intern(&spellings, names.at, names.count * sizeof *names.at);
        struct stack_group *group = tm_table_put(&groups, &spelling);
        group->stack = sample->key.stack;
        group->weight = tm_add(group->weight, sample->values[view->column]);
    }
    return groups;
}

struct tm_ranked_stacks tm_rank_stacks(struct tm_view *view, uint32_t limit)
{
    struct tm_table groups = group_stacks(view);
    tm_sort(view->pool, groups.rows, groups.count, groups.row_size, heaviest_stack_first, NULL);
    struct tm_ranked_stacks stacks = {.profile = view->profile};
    for (uint32_t i = 0; i < groups.count && i < limit; i++) {
        const struct stack_group *group = tm_table_row(&groups, i);
        tm_view_load(view, group->stack);
        struct tm_ranked_stack stack = {
            .weight = group->weight,
            .percent = tm_percent(group->weight, view->total),
            .type = view->type ? tm_view_text(view, view->type) : NULL,
        };
        for (size_t step = view->leaf + 1; step--;)
            TM_PUSH(view->pool, &stack.frames, tm_view_text(view, view->steps.at[step].function));
        TM_PUSH(view->pool, &stacks.heaviest, stack);
    }
    return stacks;
}
