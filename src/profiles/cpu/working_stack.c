#include "profiles/cpu/working_stack.h"

#include "names/frame_name.h"
#include "names/known_frames.h"

struct tm_trimmed_frame {
    bool looked_up, is_gc_poll, spins;
};

static struct tm_trimmed_frame look_up(struct tm_stack_trimmer *trimmer, uint32_t frame)
{
    TM_COVER(trimmer->tree->pool, &trimmer->frames, frame);
    struct tm_trimmed_frame *known = &trimmer->frames.at[frame];
    if (!known->looked_up) {
        struct tm_known_frame meaning = tm_known_frame(tm_frame_name(trimmer->tree, frame));
        *known = (struct tm_trimmed_frame){
            .looked_up = true, .is_gc_poll = meaning.role == TM_ROLE_GC_POLL, .spins = meaning.call == TM_CALL_SPIN};
    }
    return *known;
}

static bool ends_in_gc_poll(struct tm_stack_trimmer *trimmer, struct tm_node_id stack)
{
    return look_up(trimmer, tm_tree_node(trimmer->tree, stack).frame).is_gc_poll;
}

/* A frame that shows its address was asked for, and stays. */
static bool ends_in_stub(const struct tm_stack_trimmer *trimmer, struct tm_node_id stack)
{
    struct tm_frame leaf = tm_tree_leaf(trimmer->tree, stack);
    return trimmer->names_are_whole && leaf.kind == TM_FRAME_UNNAMED && !leaf.address && !leaf.module;
}

static struct tm_node_id caller_of(const struct tm_stack_trimmer *trimmer, struct tm_node_id stack)
{
    return tm_tree_node(trimmer->tree, stack).parent;
}

static struct tm_node_id without_stubs(const struct tm_stack_trimmer *trimmer, struct tm_node_id stack)
{
    while (ends_in_stub(trimmer, stack))
        stack = caller_of(trimmer, stack);
    return stack;
}

static struct tm_node_id without_polls(struct tm_stack_trimmer *trimmer, struct tm_node_id stack)
{
    while (caller_of(trimmer, stack).index && ends_in_gc_poll(trimmer, stack))
        stack = caller_of(trimmer, stack);
    return stack;
}

uint32_t tm_working_function(struct tm_stack_trimmer *trimmer, struct tm_node_id stack)
{
    return tm_tree_node(trimmer->tree, without_stubs(trimmer, without_polls(trimmer, stack))).frame;
}

bool tm_stopped_at_poll(struct tm_stack_trimmer *trimmer, struct tm_node_id stack)
{
    return ends_in_gc_poll(trimmer, stack) && !look_up(trimmer, tm_working_function(trimmer, stack)).spins;
}

struct tm_node_id tm_working_stack(struct tm_stack_trimmer *trimmer, struct tm_node_id stack)
{
    stack = without_polls(trimmer, stack);
    if (!ends_in_stub(trimmer, stack))
        return stack;
    return tm_tree_push_named(trimmer->tree, without_stubs(trimmer, stack), TM_NATIVE_MARK);
}

struct tm_node_id tm_pause_stack(struct tm_stack_trimmer *trimmer, struct tm_node_id trigger)
{
    bool is_unknown =
        strcmp(tm_frame_name(trimmer->tree, tm_tree_node(trimmer->tree, trigger).frame), TM_NO_STACK_MARK) == 0;
    return tm_tree_push_named(trimmer->tree, is_unknown ? (struct tm_node_id){0} : without_stubs(trimmer, trigger),
                              TM_GC_MARK);
}
