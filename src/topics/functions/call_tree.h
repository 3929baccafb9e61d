/* call_tree.h: the call tree of a profile by function name, or its inverse. */
#pragma once

#include "model/profile.h"

struct tm_call_node {
    uint32_t parent, name;
    int64_t total, self;
    size_t depth;
    tm_ids children; /* heaviest first */
};

struct tm_call_tree {
    const struct tm_profile *profile;
    struct tm_table nodes; /* node 0 is the root, which stands for no function */
    int64_t total;
    size_t depth; /* of the deepest node that is kept */
};

/* With `callers`, a node's children are its callers. A node under `min_percent` of the total is nobody's child. */
struct tm_call_tree tm_call_tree_of(struct tm_pool *pool, const struct tm_profile *profile, bool callers,
                                    double min_percent);

static inline struct tm_call_node *tm_call_tree_node(const struct tm_call_tree *tree, uint32_t index)
{
    return tm_table_row(&tree->nodes, index);
}
