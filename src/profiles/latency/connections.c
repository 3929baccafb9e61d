#include "profiles/latency/connections.h"

/* Shorter waits make no request look slow, and most totals are such. */
enum { SHORTEST_WAIT = 20 * 1000 * 1000 };

static bool serves_connection(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    static const char *const servers[] = {
        "Microsoft.AspNetCore.Http.Connections.Internal.Transports.",
        "Microsoft.AspNetCore.Http.Connections.Internal.HttpConnectionDispatcher+<ExecuteAsync>",
        "Microsoft.AspNetCore.SignalR.HubConnectionHandler",
        "Microsoft.AspNetCore.Http.HttpResults.ServerSentEventsResult",
        "Grpc.AspNetCore.Server.Internal.CallHandlers.DuplexStreamingServerCallHandler",
    };
    for (; stack.index; stack = tm_tree_node(tree, stack).parent) {
        const char *name = tm_tree_text(tree, tm_tree_leaf(tree, stack).name);
        for (size_t i = 0; i < TM_COUNT(servers); i++)
            if (strstr(name, servers[i]))
                return true;
    }
    return false;
}

static bool is_wait_of_connection(const struct tm_profile_context *context, struct tm_latency_reader *reader,
                                  const struct tm_latency_total *total)
{
    return total->time >= SHORTEST_WAIT && serves_connection(context->tree, tm_read_latency(reader, total->key).stack);
}

const bool *tm_find_connections(const struct tm_profile_context *context, struct tm_latency_reader *reader)
{
    const struct tm_requests *requests = context->result->summary.requests;
    const struct tm_latency_log *log = context->result->latency;
    bool *found = TM_ARRAY(context->result->pool, bool, requests->routes.count);
    TM_EACH_ROW(const struct tm_latency_total, total, &log->totals)
        if (!found[total->key.route.index] && is_wait_of_connection(context, reader, total))
            found[total->key.route.index] = true;
    TM_EACH(const struct tm_request, request, &requests->slowest)
        TM_EACH(const struct tm_latency_total, part, &log->slowest[request->slot])
            if (request->is_open && is_wait_of_connection(context, reader, part))
                found[request->route.index] = true;
    /* A hub call may run on its connection's stack. */
    for (size_t i = 0; i < requests->routes.count; i++)
        found[i] = requests->routes.at[i].is_connection || (found[i] && requests->routes.at[i].is_http);
    return found;
}
