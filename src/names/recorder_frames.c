#include "names/recorder_frames.h"

#include "names/frame_name.h"

static enum tm_recorder_role role_of_frame(struct tm_recorder_frames *frames, uint32_t frame)
{
    const struct tm_stack_tree *tree = frames->tree;
    TM_COVER(tree->pool, &frames->of_frames, frame);
    uint8_t *known = &frames->of_frames.at[frame];
    if (!*known)
        *known = (uint8_t)(tm_recorder_role(tm_recorded_name(tree, tm_tree_frame(tree, frame))) + 1);
    return (enum tm_recorder_role)(*known - 1);
}

/* The outermost frame of the recorder decides, unless the program takes over further in. */
static enum tm_recorder_role combine(enum tm_recorder_role callers, enum tm_recorder_role callee)
{
    if (callee == TM_RECORDER_ROLE_RESUMER)
        return TM_RECORDER_ROLE_NONE;
    if (callee == TM_RECORDER_ROLE_LISTENER || callers == TM_RECORDER_ROLE_NONE)
        return callee;
    return callers;
}

enum tm_recorder_role tm_recorder_role_of_stack(struct tm_recorder_frames *frames, struct tm_node_id stack)
{
    const struct tm_stack_tree *tree = frames->tree;
    TM_COVER(tree->pool, &frames->of_nodes, stack.index);
    for (; stack.index && !frames->of_nodes.at[stack.index]; stack = tm_tree_node(tree, stack).parent)
        TM_PUSH(tree->pool, &frames->unknown, stack);
    enum tm_recorder_role role = TM_RECORDER_ROLE_NONE;
    if (stack.index)
        role = (enum tm_recorder_role)(frames->of_nodes.at[stack.index] - 1);
    while (frames->unknown.count) {
        struct tm_node_id node = frames->unknown.at[--frames->unknown.count];
        role = combine(role, role_of_frame(frames, tm_tree_node(tree, node).frame));
        frames->of_nodes.at[node.index] = (uint8_t)(role + 1);
    }
    return role == TM_RECORDER_ROLE_LISTENER ? TM_RECORDER_ROLE_NONE : role;
}

struct tm_node_id tm_mark_recorder(struct tm_recorder_frames *frames, struct tm_node_id stack, bool on_its_thread)
{
    if (on_its_thread || tm_recorder_role_of_stack(frames, stack))
        return tm_tree_push_named(frames->tree, stack, TM_RECORDER_MARK);
    return stack;
}
