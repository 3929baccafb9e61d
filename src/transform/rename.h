/* rename.h: gives frames their source names. Each keeps the name that it had as `recorded`. */
#pragma once

#include "base/text.h"
#include "model/profile.h"

/* Start with {.tree = tree}. It remembers its answers in the tree's pool. */
struct tm_renamer {
    struct tm_stack_tree *tree;
    bool shortens;      /* it gives short names in place of source names */
    tm_ids frames;      /* short ones, by the old id; 0 means not yet. The tree keeps those of source names */
    tm_node_ids stacks; /* likewise */
    tm_node_ids pending;
    struct tm_text name;
};

/* The same stack with source names, in the same tree. */
struct tm_node_id tm_rename_stack(struct tm_renamer *renamer, struct tm_node_id stack);
void tm_profile_rename(struct tm_profile *profile);
/* For a stored profile, whose frames were named in full: managed methods lose their module and arguments. */
void tm_profile_shorten(struct tm_profile *profile);
