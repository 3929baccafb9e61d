#include "topics/functions/view.h"

#include "model/sample_types.h"
#include "names/frame_name.h"
#include "names/innermost_calls.h"
#include "names/own_code.h"
#include "names/platform.h"

struct tm_frame_view {
    struct tm_step step; /* without a name until it is needed */
    uint32_t type;
    enum tm_call_kind call;
    enum tm_frame_role role;
    bool plumbing;
    bool is_state;            /* [running] or [blocked] */
    const char *under_caller; /* for a frame that says little by itself: what follows its caller's name */
};

struct joined_name {
    uint32_t caller, callee;
    uint32_t name;
};

struct tm_view tm_view_make(struct tm_pool *pool, const struct tm_profile *profile, struct tm_view_options options)
{
    struct tm_view view = {
        .pool = pool, .profile = profile, .options = options, .column = tm_profile_text_column(profile)};
    view.joined_names = tm_table_make(pool, 2 * sizeof(uint32_t), sizeof(struct joined_name));
    view.total = tm_profile_total(profile, view.column);
    view.ends_in_event = tm_sample_type_named(profile->columns[0].type)->ends_in_event;
    return view;
}

void tm_view_set_profile(struct tm_view *view, const struct tm_profile *profile)
{
    view->profile = profile;
    view->total = tm_profile_total(profile, view->column);
}

static bool is_own(const struct tm_view *view, struct tm_frame frame)
{
    const struct tm_stack_tree *tree = view->profile->tree;
    return view->options.own.count ? tm_frame_has_prefix(tree, frame, &view->options.own)
                                   : tm_is_own_frame(tree, frame);
}

/* What comes before the type of a managed method, or before a C++ function. */
static struct tm_span namespace_of(const char *name, bool is_managed)
{
    struct tm_span bare = tm_bare_name(name);
    size_t depth = 0, last = 0, before_last = 0;
    for (size_t i = 0; i < bare.size; i++) {
        uint8_t c = bare.data[i];
        if (c == '[' || c == '<')
            depth++;
        else if (depth && (c == ']' || c == '>'))
            depth--;
        if (!depth && i && c == ':' && bare.data[i - 1] == ':') {
            before_last = last = i - 1;
        } else if (is_managed && !depth && i && c == '.' && bare.data[i - 1] != '.') {
            before_last = last;
            last = i;
        }
    }
    return (struct tm_span){bare.data, before_last};
}

/* The core library and generated methods work for other libraries, so they count as none. */
static uint32_t library_of(struct tm_stack_tree *tree, struct tm_frame frame)
{
    const char *name = tm_recorded_name(tree, frame), *module = tm_tree_text(tree, frame.module);
    struct tm_span bare = tm_bare_name(name);
    bool is_managed = frame.kind == TM_FRAME_CODE && tm_frame_is_managed(tree, frame);
    if (!is_managed || tm_is_core_module(module) || tm_is_generated_function((const char *)bare.data))
        return 0;
    struct tm_span space = namespace_of(name, true);
    return frame.module ? frame.module : tm_intern(&tree->strings, space.data, space.size);
}

static uint32_t group_of(const struct tm_view *view, struct tm_frame frame)
{
    struct tm_stack_tree *tree = view->profile->tree;
    struct tm_span space = namespace_of(tm_recorded_name(tree, frame), tm_frame_is_managed(tree, frame));
    if (view->options.group == TM_BY_NAMESPACE && space.size)
        return tm_intern(&tree->strings, space.data, space.size);
    if (frame.module)
        return frame.module;
    return tm_tree_add_text(tree, view->options.for_text ? "[unknown module]" : "?");
}

/* The table of known frames is searched once for all views of a tree, which keeps the result as a byte for each part
 * and a bit above them. */
static void look_up_meaning(struct tm_stack_tree *tree, uint32_t id, struct tm_frame_view *known)
{
    enum { PART_BITS = 8, IS_KNOWN = 1 << (2 * PART_BITS) };
    TM_COVER(tree->pool, &tree->meanings, id);
    if (!tree->meanings.at[id]) {
        uint32_t call = tm_call_of_frame(tree, id);
        uint32_t role = tm_frame_role(tm_recorded_name(tree, tm_tree_frame(tree, id)));
        tree->meanings.at[id] = IS_KNOWN | call << PART_BITS | role;
    }
    known->call = (uint8_t)(tree->meanings.at[id] >> PART_BITS);
    known->role = (uint8_t)tree->meanings.at[id];
}

static const struct tm_frame_view *view_of(struct tm_view *view, uint32_t id)
{
    TM_COVER(view->pool, &view->frames, id);
    struct tm_frame_view *known = &view->frames.at[id];
    if (known->step.name)
        return known;
    struct tm_stack_tree *tree = view->profile->tree;
    struct tm_frame frame = tm_tree_frame(tree, id);
    const char *name = tm_recorded_name(tree, frame), *shown = tm_tree_text(tree, frame.name);
    bool is_mark = frame.kind == TM_FRAME_MARK, is_native = strcmp(name, TM_NATIVE_MARK) == 0;
    known->step = (struct tm_step){
        .name = frame.name,
        .function = frame.name,
        .library = view->options.own.count || view->options.with_libraries ? library_of(tree, frame) : 0,
        .frame = id,
        .own = is_own(view, frame),
        .code = !is_mark || is_native || strcmp(name, TM_GC_MARK) == 0 || strcmp(name, TM_RECORDER_MARK) == 0 ||
                tm_is_callee_mark(name),
        .named = frame.kind == TM_FRAME_CODE,
    };
    known->type = tm_starts_with(shown, TM_TYPE_MARK) ? tm_tree_add_text(tree, shown + strlen(TM_TYPE_MARK)) : 0;
    bool is_blocked = strcmp(name, TM_BLOCKED_MARK) == 0;
    known->is_state = is_blocked || strcmp(name, TM_RUNNING_MARK) == 0;
    look_up_meaning(tree, id, known);
    known->plumbing =
        view->ends_in_event && (frame.kind == TM_FRAME_UNNAMED || is_blocked || known->role == TM_ROLE_PLUMBING);
    if (is_native)
        known->under_caller = TM_NATIVE_MARK;
    else if (!is_mark && view->options.group != TM_BY_FUNCTION)
        known->step.name = group_of(view, frame);
    else if (view->options.for_text && strcmp(name, "?") == 0)
        known->under_caller = TM_UNNAMED_CODE;
    return known;
}

/* `caller` is the name of the nearest step above that has one, or 0. Among groups, the frame joins that of its caller.
 */
static uint32_t name_under_caller(struct tm_view *view, uint32_t caller, const struct tm_frame_view *frame)
{
    struct tm_stack_tree *tree = view->profile->tree;
    if (!caller)
        return tm_tree_add_text(tree, frame->under_caller);
    if (view->options.group != TM_BY_FUNCTION)
        return caller;
    struct joined_name *joined = tm_table_put(&view->joined_names, (uint32_t[]){caller, frame->step.function});
    if (!joined->name)
        joined->name =
            tm_tree_add_text(tree, tm_format(view->pool, "%s %s", tm_tree_text(tree, caller), frame->under_caller));
    return joined->name;
}

/* Best is the innermost code that is not plumbing, then the innermost code, then the last step. A state that has no
 * stack gives way to [no stack], since its row would pass for all the time in that state. */
static size_t choose_leaf(const struct tm_view *view)
{
    const struct tm_step *steps = view->steps.at;
    for (size_t i = view->steps.count; i--;)
        if (steps[i].code && !view->frames.at[steps[i].frame].plumbing)
            return i;
    for (size_t i = view->steps.count; i--;)
        if (steps[i].code)
            return i;
    size_t last = view->steps.count - 1;
    bool lacks_stack = last && strcmp(tm_view_text(view, steps[last - 1].name), TM_NO_STACK_MARK) == 0;
    return lacks_stack && view->frames.at[steps[last].frame].is_state ? last - 1 : last;
}

void tm_view_load(struct tm_view *view, struct tm_node_id stack)
{
    tm_tree_path(view->profile->tree, stack, &view->path);
    view->steps.count = view->type = 0;
    uint32_t last_name = 0;
    for (size_t i = 0; i < view->path.count; i++) {
        const struct tm_frame_view *frame = view_of(view, view->path.at[i]);
        if (frame->type && i + 1 == view->path.count)
            view->type = frame->type;
        if (view->type && i)
            break;
        struct tm_step step = frame->step;
        if (frame->under_caller)
            step.name = name_under_caller(view, last_name, frame);
        else if (step.code)
            last_name = step.name;
        TM_PUSH(view->pool, &view->steps, step);
    }
    if (!view->steps.count)
        TM_PUSH(view->pool, &view->steps, (struct tm_step){0});
    view->leaf = choose_leaf(view);
}

bool tm_view_waits(struct tm_view *view)
{
    size_t depth = view->path.count;
    while (depth > 1 && tm_caller_decides(view->frames.at[view->path.at[depth - 1]].call))
        depth--;
    return depth && view->frames.at[view->path.at[depth - 1]].call == TM_CALL_WAIT;
}

bool tm_view_is_inside_wait(const struct tm_view *view)
{
    for (size_t i = view->steps.count; i-- && !view->steps.at[i].own;)
        if (view->frames.at[view->steps.at[i].frame].call == TM_CALL_WAIT)
            return true;
    return false;
}

bool tm_view_serves_pool(const struct tm_view *view)
{
    TM_EACH(const uint32_t, frame, &view->path)
        if (view->frames.at[*frame].role == TM_ROLE_POOL_WORK)
            return true;
    return false;
}

static uint32_t no_own_code(struct tm_view *view)
{
    return tm_tree_add_text(view->profile->tree, TM_NO_OWN_CODE);
}

uint32_t tm_view_innermost_own(struct tm_view *view, size_t count)
{
    while (count--)
        if (view->steps.at[count].own)
            return view->steps.at[count].name;
    return no_own_code(view);
}

static bool passes_request_on(const struct tm_view *view, size_t step)
{
    return view->frames.at[view->steps.at[step].frame].role == TM_ROLE_PIPELINE;
}

static bool step_starts_with(const struct tm_view *view, size_t step, const char *prefix)
{
    const char *name = tm_view_text(view, view->steps.at[step].function);
    return tm_starts_with((const char *)tm_bare_name(name).data, prefix);
}

/* ASP.NET Core calls a handler from a compiled expression, into which the JIT inlines small methods. The expression
 * also has the framework bind the arguments and write the result. */
static bool is_inlined_handler(const struct tm_view *view, size_t step)
{
    if (!step || !passes_request_on(view, step - 1) || !step_starts_with(view, step, "dynamicClass.lambda_method"))
        return false;
    return step + 1 == view->steps.count || !step_starts_with(view, step + 1, "Microsoft.AspNetCore.");
}

struct tm_owner tm_view_owner(struct tm_view *view, size_t count)
{
    for (size_t i = count; i--;) {
        if (view->steps.at[i].own && view->steps.at[i].named)
            return (struct tm_owner){.name = view->steps.at[i].name, .step = i};
        if (passes_request_on(view, i))
            break;
        if (is_inlined_handler(view, i))
            return (struct tm_owner){
                .name = tm_tree_add_text(view->profile->tree, TM_INLINED_HANDLER), .step = i, .is_inlined = true};
    }
    return (struct tm_owner){0};
}

uint32_t tm_view_self(struct tm_view *view)
{
    bool keeps_weight = tm_is_charged_to_nobody(tm_view_text(view, view->steps.at[view->leaf].name));
    if (view->options.own.count && !keeps_weight)
        return tm_view_innermost_own(view, view->steps.count);
    return view->steps.at[view->leaf].name;
}

uint32_t tm_view_outermost_own(struct tm_view *view)
{
    TM_EACH(const struct tm_step, step, &view->steps)
        if (step->own)
            return step->name;
    return no_own_code(view);
}
