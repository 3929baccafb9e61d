#include "transform/heap_profiles.h"

#include "base/text.h"
#include "model/heap_graph.h"
#include "model/static_fields.h"
#include "names/frame_name.h"

struct group_key {
    struct tm_node_id above;
    uint32_t type;
};

struct group {
    struct group_key key;
    struct tm_node_id stack;
    int64_t count, bytes;
};

struct grouping {
    struct tm_profile *profile;
    const struct tm_heap_graph *graph;
    struct tm_table groups;
    bool by_type;
    bool is_too_deep; /* some path was cut */
};

/* A type that is on the path already takes the object itself, so that a list or a tree is one frame. */
static struct tm_node_id stack_under(struct grouping *grouping, struct tm_node_id above, const char *name)
{
    struct tm_stack_tree *tree = grouping->profile->tree;
    struct tm_frame frame = tm_frame_named(tree, name);
    frame.source = *name == '[' ? TM_NAMED_SOMEHOW : TM_NAMED_AS_MANAGED;
    uint32_t id = tm_tree_add_frame(tree, frame), depth = 0;
    for (struct tm_node_id stack = above; stack.index; stack = tm_tree_node(tree, stack).parent, depth++)
        if (tm_tree_node(tree, stack).frame == id)
            return stack;
    grouping->is_too_deep |= depth == TM_DEEPEST_RETAINED;
    return depth < TM_DEEPEST_RETAINED ? tm_tree_push(tree, above, id) : above;
}

static struct tm_node_id add_object(struct grouping *grouping, struct tm_node_id above, uint32_t index)
{
    const struct tm_heap_node *node = &grouping->graph->nodes.at[index];
    struct tm_stack_tree *tree = grouping->profile->tree;
    struct group *group = tm_table_put(&grouping->groups, &(struct group_key){.above = above, .type = node->type});
    const char *name = grouping->graph->types.at[node->type].name;
    if (!group->stack.index)
        group->stack =
            stack_under(grouping, above, grouping->by_type ? tm_format(tree->pool, TM_TYPE_MARK "%s", name) : name);
    group->count += node->size > 0;
    group->bytes = tm_add(group->bytes, node->size);
    return group->stack;
}

static struct grouping start(struct tm_profile *profile, const struct tm_heap_graph *graph, struct tm_pool *pool)
{
    profile->heap_lack = graph->lack;
    return (struct grouping){.profile = profile,
                             .graph = graph,
                             .groups = tm_table_make(pool, sizeof(struct group_key), sizeof(struct group))};
}

static void add_groups(struct grouping *grouping, struct tm_sample_key key)
{
    TM_EACH_ROW(const struct group, group, &grouping->groups) {
        const struct tm_heap_type *type = &grouping->graph->types.at[group->key.type];
        struct tm_sample_key own = {.stack = group->stack,
                                    .labels = tm_profile_label_text(grouping->profile, key.labels, "type", type->name),
                                    .process = key.process};
        if (group->count)
            tm_profile_add(grouping->profile, own,
                           (int64_t[]){tm_round((double)group->count * type->scale),
                                       tm_round((double)group->bytes * type->scale)});
    }
    tm_pool_destroy(grouping->groups.pool);
}

void tm_add_heap_by_type(struct tm_profile *profile, const struct tm_heap_graph *graph, struct tm_sample_key key)
{
    struct grouping grouping = start(profile, graph, tm_pool_child(profile->tree->pool));
    grouping.by_type = true;
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        add_object(&grouping, (struct tm_node_id){0}, node);
    add_groups(&grouping, key);
}

bool tm_add_heap_retained(struct tm_profile *profile, const struct tm_heap_graph *graph, struct tm_sample_key key)
{
    struct tm_pool *pool = tm_pool_child(profile->tree->pool);
    struct grouping grouping = start(profile, graph, pool);
    struct tm_static_holdings statics = tm_find_static_holdings(pool, graph);
    struct tm_dominators found = tm_find_dominators(pool, &statics.graph);
    struct tm_node_id *stacks = TM_ARRAY(pool, struct tm_node_id, graph->nodes.count);
    struct tm_node_id empty = {0}, unreachable = stack_under(&grouping, empty, "[unreachable]");
    TM_EACH(uint32_t, node, &found.order) {
        if (*node == graph->root && !graph->nodes.at[*node].size)
            continue;
        struct tm_node_id above = *node == graph->root ? empty : stacks[found.dominator[*node]];
        const char *shared_by = tm_fields_that_share(&statics, *node);
        if (shared_by)
            above = stack_under(&grouping, above, shared_by);
        stacks[*node] = add_object(&grouping, above, *node);
    }
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        if (!stacks[node].index)
            add_object(&grouping, unreachable, node);
    add_groups(&grouping, key);
    return !grouping.is_too_deep;
}
