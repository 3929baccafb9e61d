#include "topics/jit/callers.h"

#include "names/own_code.h"

const char *tm_name_of_leaf(struct tm_caller_namer *namer, struct tm_node_id stack)
{
    const struct tm_stack_tree *tree = namer->trace->tree;
    if (namer->source_names)
        stack = tm_rename_stack(&namer->renamer, stack);
    return tm_tree_text(tree, tm_tree_leaf(tree, stack).name);
}

const char *tm_own_caller(struct tm_caller_namer *namer, struct tm_node_id stack)
{
    stack = tm_innermost_own_node(namer->trace->tree, stack);
    return stack.index ? tm_name_of_leaf(namer, stack) : NULL;
}
