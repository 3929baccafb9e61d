/* states.h: running and blocked time, in a profile from context switches, whose stacks end in a mark of either. */
#pragma once

#include "topics/functions/view.h"

enum tm_thread_state { TM_THREAD_STATE_UNKNOWN, TM_THREAD_RUNNING, TM_THREAD_BLOCKED };

enum tm_thread_state tm_state_of_stack(const struct tm_stack_tree *tree, struct tm_node_id stack);

struct tm_state_weights {
    int64_t running, blocked;
};

/* False unless the two make up the whole profile. */
bool tm_weigh_states(const struct tm_view *view, struct tm_state_weights *weights);
