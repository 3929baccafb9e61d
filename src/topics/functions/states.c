#include "topics/functions/states.h"

enum tm_thread_state tm_state_of_stack(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    const char *leaf = tm_tree_text(tree, tm_tree_leaf(tree, stack).name);
    if (strcmp(leaf, TM_RUNNING_MARK) == 0)
        return TM_THREAD_RUNNING;
    return strcmp(leaf, TM_BLOCKED_MARK) == 0 ? TM_THREAD_BLOCKED : TM_THREAD_STATE_UNKNOWN;
}

bool tm_weigh_states(const struct tm_view *view, struct tm_state_weights *weights)
{
    *weights = (struct tm_state_weights){0};
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        enum tm_thread_state state = tm_state_of_stack(view->profile->tree, sample->key.stack);
        if (state == TM_THREAD_STATE_UNKNOWN)
            return false;
        int64_t *sum = state == TM_THREAD_RUNNING ? &weights->running : &weights->blocked;
        *sum = tm_add(*sum, sample->values[view->column]);
    }
    return view->profile->samples.count;
}
