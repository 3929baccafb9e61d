#include "normalize/naming/stack_ends.h"

#include <fnmatch.h>

#include "names/platform.h"

typedef bool module_test(const char *module);

/* Lists of globs, each ending with NULL. */
static const char *const scheduler_functions[] = {
    "*!schedule",          "*!schedule_*",          "*!__schedule*",     "*!io_schedule*",
    "*!preempt_schedule*", "*!finish_task_switch*", "*!__cond_resched*", NULL};
static const char *const unnamed_core_library[] = {"System.Private.CoreLib!\\?", "System.Private.CoreLib+0x*", NULL};
static const char *const exception_dispatch[] = {"System.Private.CoreLib!\\?", "System.Private.CoreLib+0x*",
                                                 "*System.Runtime.EH.*", NULL};
static const char *const event_logging[] = {"System.Diagnostics.Tracing.*", "*!System.Diagnostics.Tracing.*", NULL};
static const char *const wait_handle[] = {"System.Threading.WaitHandle.*", "*!System.Threading.WaitHandle.*", NULL};
static const char *const lock_type[] = {"System.Threading.Lock[.+]*", "*!System.Threading.Lock[.+]*", NULL};

static bool matches(const char *text, const char *const *globs)
{
    for (; *globs; globs++)
        if (fnmatch(*globs, text, 0) == 0)
            return true;
    return false;
}

static bool ends_in_module(const struct tm_stack_tree *tree, struct tm_node_id stack, module_test *is_wanted)
{
    return stack.index && is_wanted(tm_tree_text(tree, tm_tree_leaf(tree, stack).module));
}

static struct tm_node_id above_modules(const struct tm_stack_tree *tree, struct tm_node_id stack,
                                       module_test *is_wanted)
{
    while (ends_in_module(tree, stack, is_wanted))
        stack = tm_tree_node(tree, stack).parent;
    return stack;
}

static struct tm_node_id above_functions(const struct tm_stack_tree *tree, struct tm_node_id stack,
                                         const char *const *functions)
{
    while (stack.index && matches(tm_recorded_name(tree, tm_tree_leaf(tree, stack)), functions))
        stack = tm_tree_node(tree, stack).parent;
    return stack;
}

static bool ends_in_code(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    return stack.index && tm_tree_leaf(tree, stack).kind != TM_FRAME_MARK;
}

/* A thread of the runtime's own has the C library at its root, and nothing of the program. */
static bool ends_in_program(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    return ends_in_code(tree, stack) && !ends_in_module(tree, stack, tm_is_c_library) &&
           !ends_in_module(tree, stack, tm_is_native_runtime);
}

/* Kernel frames are known by their addresses, since they may have no names, or be in any kernel module. */
static struct tm_node_id above_kernel(const struct tm_result *result, const struct tm_stack_tree *tree,
                                      struct tm_site_id site, struct tm_node_id stack)
{
    static const uint64_t kernel_start = UINT64_C(1) << 63;
    struct tm_frames frames = {0};
    tm_stacks_frames(&result->stream->stacks, result->sites.all.at[site.index].stack, &frames);
    for (size_t i = 0; i < frames.addresses.count && frames.addresses.at[i] >= kernel_start; i++) {
        while (tm_tree_leaf(tree, stack).inlined)
            stack = tm_tree_node(tree, stack).parent;
        stack = tm_tree_node(tree, stack).parent;
    }
    tm_release(result->stream->stacks.pool, frames.addresses.at);
    return stack;
}

static bool is_taken_in_kernel(const struct tm_result *result)
{
    return tm_has_linux_stacks(&result->stream->header.traits);
}

struct tm_node_id tm_event_stack(struct tm_namer *namer, struct tm_site_id site)
{
    const struct tm_result *result = tm_namer_result(namer);
    const struct tm_stack_tree *tree = tm_namer_tree(namer);
    struct tm_node_id whole = tm_namer_stack(namer, site);
    if (!is_taken_in_kernel(result))
        return whole;
    struct tm_node_id user = above_kernel(result, tree, site, whole);
    struct tm_node_id writer = above_modules(tree, user, tm_is_c_library);
    if (!ends_in_code(tree, writer))
        return ends_in_code(tree, user) ? user : whole;
    struct tm_node_id caller = above_modules(tree, writer, tm_is_native_runtime);
    return ends_in_program(tree, caller) ? caller : writer;
}

/* A throw enters the runtime, which calls the core library to dispatch it, which enters the runtime again. */
static struct tm_node_id thrower(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    struct tm_node_id entry = above_functions(tree, stack, exception_dispatch);
    struct tm_node_id caller = above_modules(tree, entry, tm_is_native_runtime);
    return caller.index != entry.index && ends_in_program(tree, caller) ? caller : stack;
}

/* Leaves out the C library's unnamed frames below a function of it that has a name, such as pthread_cond_wait. */
static struct tm_node_id named_call(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    for (struct tm_node_id call = stack; ends_in_module(tree, call, tm_is_c_library);
         call = tm_tree_node(tree, call).parent)
        if (tm_tree_leaf(tree, call).kind == TM_FRAME_CODE)
            return call;
    return stack;
}

static struct tm_node_id waiter(const struct tm_result *result, const struct tm_stack_tree *tree,
                                struct tm_site_id site, struct tm_node_id whole)
{
    struct tm_node_id user = above_kernel(result, tree, site, whole);
    if (!ends_in_code(tree, user)) { /* a thread of the kernel */
        struct tm_node_id caller = above_functions(tree, whole, scheduler_functions);
        return ends_in_code(tree, caller) ? caller : whole;
    }
    struct tm_node_id caller = above_modules(tree, above_modules(tree, user, tm_is_c_library), tm_is_native_runtime);
    if (!ends_in_program(tree, caller))
        return named_call(tree, user);
    struct tm_node_id named = above_functions(tree, caller, unnamed_core_library);
    return ends_in_program(tree, named) ? named : caller;
}

/* System.Threading.Lock is managed code, which logs its own waits and sleeps on a wait handle. */
static struct tm_node_id lock_waiter(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    struct tm_node_id logger = above_functions(tree, stack, event_logging);
    struct tm_node_id sleeper = above_functions(tree, logger, wait_handle);
    struct tm_node_id caller = above_functions(tree, sleeper, lock_type);
    if (caller.index != sleeper.index && ends_in_code(tree, caller))
        return caller;
    return ends_in_code(tree, logger) ? logger : stack;
}

static bool is_logged_wait(struct tm_tally_key key)
{
    return key.origin == TM_FROM_CONTENTION || key.origin == TM_FROM_HELD_WAITS || key.origin == TM_FROM_WAITS;
}

struct tm_node_id tm_total_stack(struct tm_namer *namer, struct tm_tally_key key)
{
    const struct tm_result *result = tm_namer_result(namer);
    const struct tm_stack_tree *tree = tm_namer_tree(namer);
    if (is_logged_wait(key))
        return lock_waiter(tree, tm_event_stack(namer, key.site));
    struct tm_node_id whole = tm_namer_stack(namer, key.site);
    if (!is_taken_in_kernel(result))
        return whole;
    switch (key.origin) {
    case TM_FROM_THREAD_SAMPLES:
    case TM_FROM_CPU_SAMPLES:
    case TM_FROM_PAUSED_CPU_SAMPLES:
        return whole;
    case TM_FROM_SWITCHES:
        return key.flags & TM_TALLY_AT_SWITCH ? waiter(result, tree, key.site, whole) : whole;
    case TM_FROM_THROWS:
        return thrower(tree, tm_event_stack(namer, key.site));
    default: /* perf's events happen where their stacks end, not in code that writes them */
        return result->stream->header.traits.recorder == TM_RECORDER_PERF ? whole : tm_event_stack(namer, key.site);
    }
}
