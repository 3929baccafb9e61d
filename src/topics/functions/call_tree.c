#include "topics/functions/call_tree.h"

#include "base/number.h"
#include "topics/topic.h"
#include "transform/by_label.h"

static void add_sample(struct tm_call_tree *calls, const tm_ids *path, bool callers, int64_t weight)
{
    uint32_t at = 0;
    for (size_t i = 0; i < path->count; i++) {
        size_t step = callers ? path->count - 1 - i : i;
        at = tm_table_index(&calls->nodes, (uint32_t[]){at, tm_tree_frame(calls->profile->tree, path->at[step]).name});
        struct tm_call_node *node = tm_call_tree_node(calls, at);
        node->depth = i;
        node->total = tm_add(node->total, weight);
        node->self = tm_add(node->self, step + 1 == path->count ? weight : 0);
    }
}

static int heaviest_first(const void *left, const void *right, void *context)
{
    const struct tm_call_tree *calls = context;
    const struct tm_call_node *a = tm_call_tree_node(calls, *(const uint32_t *)left),
                              *b = tm_call_tree_node(calls, *(const uint32_t *)right);
    if (a->total != b->total)
        return TM_COMPARE(b->total, a->total);
    return strcmp(tm_tree_text(calls->profile->tree, a->name), tm_tree_text(calls->profile->tree, b->name));
}

static struct tm_call_tree call_tree_of(struct tm_pool *pool, const struct tm_profile *profile, bool callers,
                                        double min_percent)
{
    size_t column = tm_profile_text_column(profile);
    struct tm_call_tree calls = {.profile = profile,
                                 .nodes = tm_table_make(pool, 2 * sizeof(uint32_t), sizeof(struct tm_call_node)),
                                 .total = tm_profile_total(profile, column)};
    tm_table_index(&calls.nodes, (uint32_t[]){TM_ABSENT, 0});
    tm_ids path = {0};
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        tm_tree_path(profile->tree, sample->key.stack, &path);
        add_sample(&calls, &path, callers, sample->values[column]);
    }
    for (uint32_t index = 1; index < calls.nodes.count; index++) {
        const struct tm_call_node *node = tm_call_tree_node(&calls, index);
        if (tm_percent(node->total, calls.total) >= min_percent) {
            TM_PUSH(pool, &tm_call_tree_node(&calls, node->parent)->children, index);
            calls.depth = TM_MAX(calls.depth, node->depth);
        }
    }
    TM_EACH_ROW(struct tm_call_node, node, &calls.nodes)
        TM_SORT(pool, &node->children, heaviest_first, &calls);
    return calls;
}

static const void *answer(struct tm_pool *pool, struct tm_profile *profile, const struct tm_question *question,
                          struct tm_notes *notes, struct tm_error *error)
{
    static const struct tm_tree_question defaults = {.min_percent = TM_DEFAULT_MIN_PERCENT};
    const struct tm_tree_question *asked = question->details ? question->details : &defaults;
    if (question->group_label && strcmp(question->group_label, TM_GROUP_LABEL) == 0)
        tm_profile_root_groups(profile);
    struct tm_call_tree calls = call_tree_of(pool, profile, asked->callers, asked->min_percent);
    calls.callers = asked->callers;
    return tm_copy(pool, &calls, sizeof calls);
}

const struct tm_topic tm_tree_topic = {
    .name = "tree",
    .answer_profile = answer,
    .print = tm_print_tree,
};
