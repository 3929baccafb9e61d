#include "model/stack_tree.h"

#include "model/names.h"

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
                                     .stored_prefixes = tm_interner_make(pool)};
    tree->frames = tm_table_make(pool, sizeof(struct tm_frame), sizeof(struct tm_frame));
    tree->branches = tm_table_make(pool, sizeof(struct tm_stack_node), sizeof(struct branch));
    tree->symbol_sources = tm_table_make(pool, 2 * sizeof(uint32_t), sizeof(struct tm_symbol_source));
    add_node(tree, (struct tm_stack_node){.frame = tm_tree_add_frame(tree, (struct tm_frame){.kind = TM_FRAME_MARK})});
    return tree;
}

/* Generic arguments are written !0 and !!0, so a module's `!` is the one before any bracket. */
static const char *after_module(const char *name)
{
    const char *mark = name + strcspn(name, "!([<");
    return *mark == '!' && mark > name && !memmem(name, (size_t)(mark - name), "operator", 8) ? mark + 1 : name;
}

struct tm_span tm_bare_name(const char *name)
{
    name = after_module(name);
    return (struct tm_span){.data = (const uint8_t *)name, .size = *name ? 1 + strcspn(name + 1, "(") : 0};
}

bool tm_frame_has_text(const struct tm_stack_tree *tree, struct tm_frame frame, const char *text)
{
    return strstr(tm_tree_text(tree, frame.name), text) || strstr(tm_recorded_name(tree, frame), text);
}

static bool is_mark(const char *name)
{
    static const char *const marks[] = {TM_TYPE_MARK,   TM_TRUNCATED_MARK, TM_NO_STACK_MARK,  "[process] ",
                                        "[thread] ",    TM_RUNNING_MARK,   TM_BLOCKED_MARK,   "[hidden]",
                                        TM_NATIVE_MARK, TM_GC_MARK,        TM_UNSAMPLED_MARK, "[group] "};
    for (size_t i = 0; *name == '[' && i < TM_COUNT(marks); i++)
        if (tm_starts_with(name, marks[i]))
            return true;
    return false;
}

struct tm_frame tm_frame_named(struct tm_stack_tree *tree, const char *name)
{
    name = tm_without_addresses(tree->pool, name);
    struct tm_frame frame = {.name = tm_tree_add_text(tree, name)};
    const char *function = after_module(name);
    if (function > name)
        frame.module = tm_intern(&tree->strings, name, (size_t)(function - 1 - name));
    if (is_mark(name))
        frame.kind = TM_FRAME_MARK;
    else if (strcmp(function, "?") == 0)
        frame.kind = TM_FRAME_UNNAMED;
    else
        frame.kind = TM_FRAME_CODE;
    return frame;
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

struct tm_node_id tm_tree_push_named(struct tm_stack_tree *tree, struct tm_node_id parent, const char *name)
{
    return tm_tree_push(tree, parent, tm_tree_add_frame(tree, tm_frame_named(tree, name)));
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

bool tm_frame_is_managed(const struct tm_stack_tree *tree, struct tm_frame frame)
{
    static const char *const clone_suffixes[] = {".isra.", ".part.", ".constprop.", ".cold"};
    if (frame.source != TM_NAMED_SOMEHOW)
        return frame.source == TM_NAMED_AS_MANAGED;
    struct tm_span bare = tm_bare_name(tm_recorded_name(tree, frame));
    for (size_t i = 0; i < TM_COUNT(clone_suffixes); i++)
        if (memmem(bare.data, bare.size, clone_suffixes[i], strlen(clone_suffixes[i])))
            return false;
    return memchr(bare.data, '.', bare.size) != NULL;
}
