#include "profiles/latency/logical_stack.h"

#include "names/known_frames.h"
#include "names/source_name.h"
#include "normalize/naming/stack_ends.h"

static enum tm_async_role role_of(struct tm_logical_stacks *stacks, uint32_t frame)
{
    const struct tm_stack_tree *tree = stacks->context->tree;
    TM_COVER(tree->pool, &stacks->roles, frame);
    struct tm_frame_async_role *known = &stacks->roles.at[frame];
    if (!known->is_looked_up)
        *known = (struct tm_frame_async_role){true, tm_known_frame(tm_frame_name(tree, frame)).async};
    return known->role;
}

static bool is_logging(struct tm_logical_stacks *stacks, uint32_t frame)
{
    enum tm_async_role role = role_of(stacks, frame);
    return role == TM_ASYNC_LOGGING || role == TM_ASYNC_MACHINERY ||
           tm_tree_frame(stacks->context->tree, frame).kind != TM_FRAME_CODE;
}

/* Leaves in `path` the frames of the place's own stack, up to the code that was running or waiting. */
static void read_own_stack(struct tm_logical_stacks *stacks, const struct tm_place *place)
{
    const struct tm_profile_context *context = stacks->context;
    tm_ids *path = &stacks->path;
    struct tm_node_id own = place->kind != TM_PLACE_EVENT ? tm_namer_stack(context->namer, place->site)
                                                          : tm_event_stack(context->namer, place->site);
    tm_tree_path(context->tree, own, path);
    if (place->kind == TM_PLACE_AWAITERS)
        return;
    bool has_names = context->result->summary.has_rundown;
    if (place->kind == TM_PLACE_SAMPLE) {
        stacks->trimmer.tree = context->tree;
        stacks->trimmer.names_are_whole = has_names;
        tm_tree_path(context->tree, tm_working_stack(&stacks->trimmer, own), path);
        return;
    }
    size_t count = path->count;
    while (count && is_logging(stacks, path->at[count - 1]))
        count--;
    if (count || has_names)
        path->count = count;
}

static struct tm_frame_spelling spelling_of(struct tm_logical_stacks *stacks, uint32_t frame)
{
    struct tm_stack_tree *tree = stacks->context->tree;
    TM_COVER(tree->pool, &stacks->spellings, frame);
    struct tm_frame_spelling *spelling = &stacks->spellings.at[frame];
    if (!spelling->is_looked_up) {
        const char *name = tm_frame_name(tree, frame);
        stacks->source_name.pool = tree->pool;
        stacks->source_name.size = 0;
        tm_put_source_name(&stacks->source_name, name);
        *spelling = (struct tm_frame_spelling){
            .is_looked_up = true,
            .is_state_machine = strstr(name, ".MoveNext") != NULL,
            .source_name = tm_copy_string(tree->pool, tm_text_string(&stacks->source_name)),
        };
    }
    return *spelling;
}

/* Whether `caller` is the stub that only starts the state machine `callee`, which has the method's code. */
static bool is_stub_of(struct tm_logical_stacks *stacks, uint32_t caller, uint32_t callee)
{
    struct tm_frame_spelling inner = spelling_of(stacks, callee);
    if (!inner.is_state_machine)
        return false;
    struct tm_frame_spelling outer = spelling_of(stacks, caller);
    return !outer.is_state_machine && strcmp(outer.source_name, inner.source_name) == 0;
}

/* A task of runtime async goes on with its waiting methods one by one, and the thread's stack has only the one that
 * runs. This leaves out those that have returned, so that `callers` ends in that method. */
static struct tm_node_id up_to_running(struct tm_logical_stacks *stacks, struct tm_logical_stack callers,
                                       uint32_t running)
{
    const struct tm_stack_tree *tree = stacks->context->tree;
    const char *name = spelling_of(stacks, running).source_name;
    struct tm_node_id node = callers.node;
    for (unsigned left = callers.awaiters; left && node.index; left--) {
        if (strcmp(spelling_of(stacks, tm_tree_node(tree, node).frame).source_name, name) == 0)
            return node;
        node = tm_tree_node(tree, node).parent;
    }
    return callers.node;
}

/* The stack of `place`, given that of the place from which it was resumed. */
static struct tm_logical_stack extend(struct tm_logical_stacks *stacks, struct tm_logical_stack callers,
                                      const struct tm_place *place)
{
    struct tm_stack_tree *tree = stacks->context->tree;
    struct tm_logical_stack stack = {.node = callers.node, .is_named = true, .in_http_client = callers.in_http_client};
    read_own_stack(stacks, place);
    stacks->recorder.tree = tree;
    if (place->kind == TM_PLACE_SAMPLE)
        stack.in_recorder =
            tm_recorder_role_of_stack(&stacks->recorder, tm_namer_stack(stacks->context->namer, place->site));
    const tm_ids *path = &stacks->path;
    size_t first = 0;
    for (size_t i = 0; i < path->count; i++) {
        enum tm_async_role role = role_of(stacks, path->at[i]);
        if (role == TM_ASYNC_RESUMER || role == TM_ASYNC_POOL_LOOP) {
            first = i + 1;
            stack.is_idle = role == TM_ASYNC_POOL_LOOP;
        }
    }
    bool is_outermost = true;
    for (size_t i = first; i < path->count && !stack.is_idle; i++) {
        uint32_t frame = path->at[i];
        enum tm_async_role role = role_of(stacks, frame);
        if (role == TM_ASYNC_MACHINERY)
            continue;
        if (place->kind == TM_PLACE_AWAITERS)
            stack.awaiters++;
        else if (is_outermost)
            stack.node = up_to_running(stacks, callers, frame);
        bool continues_caller =
            is_outermost && stack.node.index && tm_tree_leaf(tree, stack.node).name == tm_tree_frame(tree, frame).name;
        bool follows_stub = stack.node.index && is_stub_of(stacks, tm_tree_node(tree, stack.node).frame, frame);
        if (continues_caller || follows_stub)
            stack.node = tm_tree_node(tree, stack.node).parent;
        is_outermost = false;
        stack.node = tm_tree_push(tree, stack.node, frame);
        stack.in_http_client |= role == TM_ASYNC_HTTP_CLIENT;
        stack.waits_for_task |= role == TM_ASYNC_TASK_WAIT;
    }
    return stack;
}

/* The recursion is as deep as the place, which the collector limits. */
struct tm_logical_stack tm_logical_stack_of(struct tm_logical_stacks *stacks, struct tm_place_id id)
{
    TM_COVER(stacks->context->tree->pool, &stacks->named, id.index);
    if (id.index && !stacks->named.at[id.index].is_named) {
        const struct tm_place *place = tm_latency_place(stacks->log, id);
        struct tm_logical_stack stack = extend(stacks, tm_logical_stack_of(stacks, place->resumed), place);
        stacks->named.at[id.index] = stack;
    }
    return stacks->named.at[id.index];
}
