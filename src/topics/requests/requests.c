#include "topics/requests/requests.h"

struct maker {
    const struct tm_requests *requests;
    int64_t (*costs)[TM_ROUTE_COSTS]; /* by route */
};

static void charge(struct maker *maker, const struct tm_sample *sample, enum tm_route_cost cost, int64_t value)
{
    int64_t *sum = &maker->costs[sample->key.route.index][cost];
    *sum = tm_add(*sum, value);
}

static void mark_unknown(struct maker *maker, enum tm_route_cost cost)
{
    for (size_t i = 0; i < maker->requests->routes.count; i++)
        maker->costs[i][cost] = TM_UNKNOWN;
}

static void add_profile(struct maker *maker, enum tm_route_cost cost, const struct tm_profile *profile)
{
    if (!profile) {
        mark_unknown(maker, cost);
        return;
    }
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples)
        charge(maker, sample, cost, sample->values[profile->column_count - 1]);
}

/* No time of a kind is an answer only if the trace would have shown it. */
static struct tm_time_split known_part(const struct tm_request_sources *sources, struct tm_time_split split)
{
    if (!sources->times->has_awaits)
        split.of[TM_TIME_AWAIT] = TM_UNKNOWN;
    if (!sources->times->has_samples)
        split.of[TM_TIME_RUNNING] = TM_UNKNOWN;
    if (!sources->has_waits)
        split.of[TM_TIME_BLOCKED] = TM_UNKNOWN;
    if (!sources->has_pauses)
        split.of[TM_TIME_GC] = TM_UNKNOWN;
    return split;
}

static bool is_chosen(const struct tm_chosen *choice, struct tm_process_id process)
{
    return tm_process_is_chosen(choice, tm_summary_process(choice->summary, process)->same_as);
}

static int by_total_time(const void *left, const void *right, void *unused)
{
    const struct tm_route_row *a = left, *b = right;
    return a->total != b->total ? TM_COMPARE(b->total, a->total) : strcmp(a->route, b->route);
}

static void add_routes(struct tm_pool *pool, const struct maker *maker, const struct tm_chosen *choice,
                       struct tm_request_table *table)
{
    for (struct tm_route_id id = {TM_FIRST_ROUTE}; id.index < maker->requests->routes.count; id.index++) {
        const struct tm_route *route = tm_requests_route(maker->requests, id);
        if (!route->count || !is_chosen(choice, route->process))
            continue;
        struct tm_route_row row = {
            .id = id,
            .route = route->name,
            .pid = tm_summary_process(choice->summary, route->process)->pid,
            .count = route->count,
            .total = route->total,
            .p50 = tm_route_percentile(route, 50),
            .p99 = tm_route_percentile(route, 99),
            .longest = route->longest,
        };
        memcpy(row.costs, maker->costs[id.index], sizeof row.costs);
        TM_PUSH(pool, &table->routes, row);
        table->count += row.count;
        table->total = tm_add(table->total, row.total);
        table->has_several_processes |= row.pid != table->routes.at[0].pid;
    }
    TM_SORT(pool, &table->routes, by_total_time, NULL);
}

static void add_slowest(struct tm_pool *pool, const struct tm_request_sources *sources, struct tm_request_table *table)
{
    const struct tm_summary *summary = sources->choice->summary;
    TM_EACH(const struct tm_request, request, &summary->requests->slowest) {
        if (!is_chosen(sources->choice, request->process))
            continue;
        const struct tm_request_time *time = &sources->times->slowest[request->slot];
        struct tm_slow_request row = {
            .route = tm_requests_route(summary->requests, request->route)->name,
            .path = request->path,
            .pid = tm_summary_process(summary, request->process)->pid,
            .start = request->start,
            .duration = request->duration,
            .times = known_part(sources, time->split),
            .mostly = time->kind,
            .method = time->method,
            .method_time = time->method ? time->method_time : TM_UNKNOWN,
        };
        TM_PUSH(pool, &table->slowest, row);
    }
}

struct tm_request_table tm_make_request_table(struct tm_pool *pool, const struct tm_request_sources *sources)
{
    const struct tm_requests *requests = sources->choice->summary->requests;
    struct maker maker = {.requests = requests, .costs = tm_alloc(pool, requests->routes.count, sizeof *maker.costs)};
    add_profile(&maker, TM_COST_CPU, sources->cpu);
    add_profile(&maker, TM_COST_ALLOC, sources->alloc);
    add_profile(&maker, TM_COST_EXCEPTIONS, sources->exceptions);
    for (size_t i = 0; i < requests->routes.count; i++) {
        struct tm_time_split split = known_part(sources, sources->times->routes[i]);
        maker.costs[i][TM_COST_AWAIT] = split.of[TM_TIME_AWAIT];
        maker.costs[i][TM_COST_BLOCKED] = split.of[TM_TIME_BLOCKED];
        maker.costs[i][TM_COST_GC] = split.of[TM_TIME_GC];
    }

    struct tm_request_table table = {.open_at_start = requests->open_at_start, .open_at_end = requests->open_at_end};
    for (size_t cost = 0; cost < TM_ROUTE_COSTS; cost++) {
        table.untied[cost] = table.all_costs[cost] = maker.costs[TM_ROUTE_NONE][cost];
        for (size_t i = TM_ROUTE_NONE + 1; i < requests->routes.count && table.untied[cost] != TM_UNKNOWN; i++)
            table.all_costs[cost] = tm_add(table.all_costs[cost], maker.costs[i][cost]);
    }
    table.untied[TM_COST_AWAIT] = table.untied[TM_COST_BLOCKED] = table.untied[TM_COST_GC] = TM_UNKNOWN;
    add_routes(pool, &maker, sources->choice, &table);
    add_slowest(pool, sources, &table);
    return table;
}
