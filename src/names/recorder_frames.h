/* recorder_frames.h: tells the work that a process does only because it is being recorded. */
#pragma once

#include "model/stack_tree.h"
#include "names/known_frames.h"

/* Start with the first field. */
struct tm_recorder_frames {
    struct tm_stack_tree *tree;
    TM_VEC(uint8_t) of_frames, of_nodes; /* an enum tm_recorder_role plus one; 0 until it is known */
    tm_node_ids unknown;
};

/* What the frames of the stack say together: TM_RECORDER_ROLE_NONE unless it is inside the recorder. */
enum tm_recorder_role tm_recorder_role_of_stack(struct tm_recorder_frames *frames, struct tm_node_id stack);
/* The stack, with the leaf TM_RECORDER_MARK if it is inside the recorder or on one of the recorder's threads. */
struct tm_node_id tm_mark_recorder(struct tm_recorder_frames *frames, struct tm_node_id stack, bool on_its_thread);

/* For the stacks of `cpu` and `latency`. */
static inline bool tm_is_recorder_stack(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    return stack.index && strcmp(tm_tree_text(tree, tm_tree_leaf(tree, stack).name), TM_RECORDER_MARK) == 0;
}
