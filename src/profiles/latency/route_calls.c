#include "profiles/latency/route_calls.h"

#include "base/number.h"
#include "names/own_code.h"
#include "names/source_name.h"
#include "profiles/latency/logical_stack.h"

struct caller {
    struct caller_key {
        uint32_t call;   /* its row in the log's `calls` */
        uint32_t method; /* in the tree's strings */
    } key;
    int64_t time;
};

/* A gRPC client is generated into the user's assembly, but the user did not write it. */
static uint32_t calling_method(const struct tm_stack_tree *tree, struct tm_node_id stack, enum tm_callee_kind kind)
{
    for (; stack.index; stack = tm_tree_node(tree, stack).parent) {
        struct tm_frame frame = tm_tree_leaf(tree, stack);
        if (frame.kind != TM_FRAME_CODE || !tm_is_own_frame(tree, frame))
            continue;
        const char *nested = strchr(tm_tree_text(tree, frame.name), '+');
        if (kind != TM_CALLEE_RPC || !nested || !strstr(nested, "Client."))
            return frame.name;
    }
    return 0;
}

/* By the rows of the log's `calls`: the method whose calls took the most time. */
static struct caller *find_callers(const struct tm_profile_context *context)
{
    struct tm_pool *pool = context->result->pool;
    const struct tm_table *calls = &context->result->latency->calls;
    struct tm_logical_stacks stacks = {.context = context, .log = context->result->latency};
    struct tm_table callers = tm_table_make(pool, sizeof(struct caller_key), sizeof(struct caller));
    struct caller *heaviest = TM_ARRAY(pool, struct caller, calls->count);
    TM_EACH_ROW(const struct tm_call_total, part, calls) {
        if (!part->key.place.index)
            continue;
        const struct tm_call_total *whole =
            tm_table_find(calls, &(struct tm_call_key){.route = part->key.route, .name = part->key.name});
        struct tm_node_id stack = tm_logical_stack_of(&stacks, part->key.place).node;
        struct caller_key key = {.call = (uint32_t)(whole - (const struct tm_call_total *)tm_table_row(calls, 0)),
                                 .method = calling_method(context->tree, stack, part->key.name.kind)};
        if (!key.method)
            continue;
        struct caller *caller = tm_table_put(&callers, &key);
        caller->time = tm_add(caller->time, part->figures.time);
        if (caller->time >= heaviest[key.call].time)
            heaviest[key.call] = *caller;
    }
    tm_table_deinit(&callers);
    return heaviest;
}

static const char *source_name(const struct tm_profile_context *context, uint32_t method)
{
    if (!method)
        return NULL;
    struct tm_text name = {.pool = context->result->pool};
    tm_put_source_name(&name, tm_tree_text(context->tree, method));
    return tm_text_string(&name);
}

static int by_time(const void *left, const void *right, void *unused)
{
    const struct tm_route_call *a = left, *b = right;
    return a->figures.time != b->figures.time ? TM_COMPARE(b->figures.time, a->figures.time) : strcmp(a->name, b->name);
}

const tm_route_calls *tm_list_route_calls(const struct tm_profile_context *context)
{
    struct tm_pool *pool = context->result->pool;
    const struct tm_latency_log *log = context->result->latency;
    size_t route_count = context->result->summary.requests->routes.count;
    tm_route_calls *lists = TM_ARRAY(pool, tm_route_calls, route_count);
    const struct caller *callers = find_callers(context);
    for (uint32_t i = 0; i < log->calls.count; i++) {
        const struct tm_call_total *total = tm_table_row(&log->calls, i);
        if (total->key.place.index)
            continue;
        struct tm_route_call call = {.name = tm_interned(&log->call_names, total->key.name.text),
                                     .kind = total->key.name.kind,
                                     .method = source_name(context, callers[i].key.method),
                                     .figures = total->figures};
        TM_PUSH(pool, &lists[total->key.route.index], call);
    }
    for (size_t i = 0; i < route_count; i++)
        TM_SORT(pool, &lists[i], by_time, NULL);
    return lists;
}
