#include "profiles/latency/times.h"

#include "base/number.h"
#include "names/own_code.h"
#include "names/source_name.h"
#include "profiles/latency/connections.h"
#include "profiles/latency/reading.h"

struct method_time {
    uint32_t name; /* in the tree's strings */
    int64_t time;
};

/* The name of the innermost frame of own code, or else of the innermost one; 0 if there is none. */
static uint32_t innermost_own(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    uint32_t innermost = 0;
    for (; stack.index; stack = tm_tree_node(tree, stack).parent) {
        struct tm_frame frame = tm_tree_leaf(tree, stack);
        if (frame.kind != TM_FRAME_CODE)
            continue;
        if (tm_is_own_frame(tree, frame))
            return frame.name;
        if (!innermost)
            innermost = frame.name;
    }
    return innermost;
}

static void find_method(const struct tm_profile_context *context, struct tm_latency_reader *reader,
                        const tm_latency_totals *parts, struct tm_request_time *request)
{
    struct tm_pool *pool = context->result->pool;
    struct tm_table methods = tm_table_make(pool, sizeof(uint32_t), sizeof(struct method_time));
    uint32_t heaviest = 0;
    TM_EACH(const struct tm_latency_total, part, parts) {
        struct tm_latency_reading reading = tm_read_latency(reader, part->key);
        if (reading.kind != request->kind)
            continue;
        uint32_t name = innermost_own(context->tree, reading.stack);
        struct method_time *method = tm_table_put(&methods, &name);
        method->time = tm_add(method->time, part->time);
        if (method->time > request->method_time) {
            request->method_time = method->time;
            heaviest = name;
        }
    }
    tm_table_deinit(&methods);
    if (!heaviest)
        return;
    struct tm_text name = {.pool = pool};
    tm_put_source_name(&name, tm_tree_text(context->tree, heaviest));
    request->method = tm_text_string(&name);
}

static struct tm_request_time split_request(const struct tm_profile_context *context, struct tm_latency_reader *reader,
                                            const tm_latency_totals *parts)
{
    struct tm_request_time request = {.kind = TM_TIME_OTHER};
    TM_EACH(const struct tm_latency_total, part, parts) {
        enum tm_time_kind kind = tm_read_latency(reader, part->key).kind;
        request.split.of[kind] = tm_add(request.split.of[kind], part->time);
        if (kind != TM_TIME_RECORDER && request.split.of[kind] > request.split.of[request.kind])
            request.kind = kind;
    }
    find_method(context, reader, parts, &request);
    return request;
}

const struct tm_request_times *tm_split_request_times(const struct tm_profile_context *context,
                                                      const struct tm_frame_rules *rules)
{
    const struct tm_result *result = context->result;
    const struct tm_latency_log *log = result->latency;
    struct tm_request_times *times = TM_NEW(result->pool, struct tm_request_times);
    times->routes = TM_ARRAY(result->pool, struct tm_time_split, result->summary.requests->routes.count);
    times->each = TM_ARRAY(result->pool, struct tm_time_split, log->requests.count);
    times->has_samples = log->has_samples;
    times->has_awaits = log->has_awaits;
    struct tm_latency_reader reader = tm_latency_reader_make(context, rules);
    int64_t unknown = 0, all = 0;
    TM_EACH_ROW(const struct tm_latency_total, total, &log->totals) {
        if (!total->key.is_counted)
            continue;
        struct tm_latency_reading reading = tm_read_latency(&reader, total->key);
        int64_t *time = &times->routes[total->key.route.index].of[reading.kind];
        *time = tm_add(*time, total->time);
        for (uint32_t i = total->charges.first; i; i = log->charges.at[i].next) {
            time = &times->each[log->charges.at[i].request].of[reading.kind];
            *time = tm_add(*time, log->charges.at[i].time);
        }
        all = tm_add(all, total->time);
        unknown = tm_add(unknown, reading.is_unknown ? total->time : 0);
    }
    for (size_t slot = 0; slot < TM_SLOWEST_KEPT; slot++)
        times->slowest[slot] = split_request(context, &reader, &log->slowest[slot]);
    times->is_connection = tm_find_connections(context, &reader);
    tm_warn_of_unknown_latency(context, unknown, all);
    return times;
}
