#include "model/stack_tree.h"

#include "base/text.h"

struct branch {
    struct tm_stack_node key;
    struct tm_node_id node;
};

static struct tm_node_id add_node(struct tm_stack_tree *tree, struct tm_stack_node node)
{
    if (tree->nodes.count >= INT32_MAX)
        tm_pool_exhausted(tree->pool);
    TM_PUSH(tree->pool, &tree->nodes, node);
    return (struct tm_node_id){tree->nodes.count - 1};
}

struct tm_stack_tree *tm_tree_create(struct tm_pool *pool)
{
    struct tm_stack_tree *tree = TM_NEW(pool, struct tm_stack_tree);
    tree->pool = pool;
    tree->strings = tm_interner_make(pool);
    tree->own = (struct tm_own_code){.modules = tm_interner_make(pool),
                                     .libraries = tm_interner_make(pool),
                                     .hosts = tm_interner_make(pool),
                                     .stored_prefixes = tm_interner_make(pool)};
    tree->frames = tm_table_make(pool, sizeof(struct tm_frame), sizeof(struct tm_frame));
    tree->branches = tm_table_make(pool, sizeof(struct tm_stack_node), sizeof(struct branch));
    tree->symbol_sources = tm_table_make(pool, 2 * sizeof(uint32_t), sizeof(struct tm_symbol_source));
    add_node(tree, (struct tm_stack_node){.frame = tm_tree_add_frame(tree, (struct tm_frame){.kind = TM_FRAME_MARK})});
    return tree;
}

bool tm_frame_has_text(const struct tm_stack_tree *tree, struct tm_frame frame, const char *text)
{
    return strstr(tm_tree_text(tree, frame.name), text) || strstr(tm_recorded_name(tree, frame), text);
}

/* Stacks are added from the root down, so most nodes come right after their parents. Those are found and added without
 * the hash table, which then holds about one node for each stack, and stays in the cache. */
struct tm_node_id tm_tree_push(struct tm_stack_tree *tree, struct tm_node_id parent, uint32_t frame)
{
    struct tm_stack_node node = {.parent = parent, .frame = frame};
    if (!parent.index && !frame)
        return parent; /* the empty stack's own node */
    struct tm_node_id next = {parent.index + 1};
    if (next.index == tree->nodes.count)
        return add_node(tree, node);
    if (tm_tree_node(tree, next).parent.index == parent.index && tm_tree_node(tree, next).frame == frame)
        return next;
    struct branch *branch = tm_table_put(&tree->branches, &node);
    if (!branch->node.index)
        branch->node = add_node(tree, node);
    return branch->node;
}

void tm_tree_path(const struct tm_stack_tree *tree, struct tm_node_id stack, tm_ids *path)
{
    path->count = 0;
    TM_RESERVE(tree->pool, path, 1);
    for (; stack.index; stack = tm_tree_node(tree, stack).parent)
        TM_PUSH(tree->pool, path, tm_tree_node(tree, stack).frame);
    for (size_t i = 0, j = path->count; i + 1 < j--; i++) {
        uint32_t frame = path->at[i];
        path->at[i] = path->at[j];
        path->at[j] = frame;
    }
}
