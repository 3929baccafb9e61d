#include "topics/functions/call_tree.h"

#include "base/number.h"
#include "topics/functions/own.h"
#include "topics/topic.h"
#include "transform/by_label.h"

static uint32_t child_of(struct tm_call_tree *calls, uint32_t parent, uint32_t name)
{
    size_t depth = parent ? tm_call_tree_node(calls, parent)->depth + 1 : 0;
    uint32_t child = tm_table_index(&calls->nodes, (uint32_t[]){parent, name});
    tm_call_tree_node(calls, child)->depth = depth;
    return child;
}

/* Each stack is looked up once, so a deep recursion with weight at every level costs only its frames. */
static void add_callees(struct tm_pool *pool, struct tm_call_tree *calls, size_t column)
{
    const struct tm_stack_tree *tree = calls->profile->tree;
    uint32_t *call_nodes = TM_ARRAY(pool, uint32_t, tree->nodes.count); /* by stack; 0 until it is known */
    tm_node_ids unknown = {0};
    TM_EACH_ROW(const struct tm_sample, sample, &calls->profile->samples) {
        struct tm_node_id stack = sample->key.stack;
        for (; stack.index && !call_nodes[stack.index]; stack = tm_tree_node(tree, stack).parent)
            TM_PUSH(pool, &unknown, stack);
        uint32_t at = call_nodes[stack.index];
        while (unknown.count) {
            stack = unknown.at[--unknown.count];
            at = call_nodes[stack.index] = child_of(calls, at, tm_tree_leaf(tree, stack).name);
        }
        if (at) {
            struct tm_call_node *node = tm_call_tree_node(calls, at);
            node->total = node->self = tm_add(node->self, sample->values[column]);
        }
    }
    for (uint32_t index = calls->nodes.count - 1; index; index--) { /* a parent comes before its children */
        const struct tm_call_node *node = tm_call_tree_node(calls, index);
        struct tm_call_node *parent = tm_call_tree_node(calls, node->parent);
        if (node->parent)
            parent->total = tm_add(parent->total, node->total);
    }
}

static void add_callers(struct tm_call_tree *calls, size_t column)
{
    const struct tm_stack_tree *tree = calls->profile->tree;
    TM_EACH_ROW(const struct tm_sample, sample, &calls->profile->samples) {
        uint32_t at = 0;
        for (struct tm_node_id stack = sample->key.stack; stack.index; stack = tm_tree_node(tree, stack).parent) {
            bool is_leaf = !at;
            at = child_of(calls, at, tm_tree_leaf(tree, stack).name);
            struct tm_call_node *node = tm_call_tree_node(calls, at);
            node->total = tm_add(node->total, sample->values[column]);
            if (is_leaf)
                node->self = tm_add(node->self, sample->values[column]);
        }
    }
}

/* Of the stack last loaded, root first: the marks above its code, its own frames, and what gets its self weight. */
static void list_own_names(struct tm_view *view, tm_ids *names)
{
    bool is_above_code = true;
    names->count = 0;
    TM_EACH(const struct tm_step, step, &view->steps) {
        is_above_code = is_above_code && !step->code;
        if (step->own || (is_above_code && step->name))
            TM_PUSH(view->pool, names, step->name);
    }
    uint32_t self = tm_view_self(view);
    if (!names->count || names->at[names->count - 1] != self)
        TM_PUSH(view->pool, names, self);
}

static void add_own_frames(struct tm_call_tree *calls, struct tm_view *view)
{
    tm_ids names = {0};
    TM_EACH_ROW(const struct tm_sample, sample, &calls->profile->samples) {
        tm_view_load(view, sample->key.stack);
        list_own_names(view, &names);
        uint32_t at = 0;
        for (size_t i = 0; i < names.count; i++) {
            size_t place = calls->callers ? names.count - 1 - i : i;
            at = child_of(calls, at, names.at[place]);
            struct tm_call_node *node = tm_call_tree_node(calls, at);
            node->total = tm_add(node->total, sample->values[view->column]);
            if (place == names.count - 1)
                node->self = tm_add(node->self, sample->values[view->column]);
        }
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

static struct tm_call_tree call_tree_of(struct tm_view *view, bool callers, double min_percent)
{
    struct tm_pool *pool = view->pool;
    struct tm_call_tree calls = {.callers = callers,
                                 .profile = view->profile,
                                 .nodes = tm_table_make(pool, 2 * sizeof(uint32_t), sizeof(struct tm_call_node)),
                                 .total = view->total};
    tm_table_index(&calls.nodes, (uint32_t[]){TM_ABSENT, 0});
    if (view->options.own.count)
        add_own_frames(&calls, view);
    else if (callers)
        add_callers(&calls, view->column);
    else
        add_callees(pool, &calls, view->column);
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
    struct tm_view view = tm_view_make(pool, profile, question->view);
    tm_warn_of_unmatched_own(&view, notes);
    struct tm_call_tree calls = call_tree_of(&view, asked->callers, asked->min_percent);
    return tm_copy(pool, &calls, sizeof calls);
}

const struct tm_topic tm_tree_topic = {
    .name = "tree",
    .answer_profile = answer,
    .print = tm_print_tree,
};
