/* call_tree.h: the call tree of a profile by function name, or its inverse. */
#pragma once

#include "model/profile.h"
#include "table/report.h"

struct tm_call_node {
    uint32_t parent, name;
    int64_t total, self;
    size_t depth;
    tm_ids children; /* heaviest first */
};

enum { TM_DEFAULT_MIN_PERCENT = 1 };

struct tm_tree_question {
    bool callers;       /* a node's children are its callers */
    double min_percent; /* a node under this share of the total is nobody's child */
};

/* The answer of tm_tree_topic. */
struct tm_call_tree {
    bool callers;
    const struct tm_profile *profile;
    struct tm_table nodes; /* node 0 is the root, which stands for no function */
    int64_t total;
    size_t depth; /* of the deepest node that is kept */
};

static inline struct tm_call_node *tm_call_tree_node(const struct tm_call_tree *tree, uint32_t index)
{
    return tm_table_row(&tree->nodes, index);
}

void tm_print_tree(struct tm_report *report, const void *answer);
