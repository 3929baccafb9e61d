#include "topics/requests/requests.h"

#include "names/recorder_frames.h"
#include "names/statement.h"
#include "profiles/cpu/builder.h"
#include "profiles/figures.h"
#include "profiles/latency/route_calls.h"
#include "profiles/latency/times.h"
#include "topics/requests/over_time.h"
#include "topics/topic.h"

struct maker {
    struct tm_trace *trace;
    const struct tm_request_times *times;
    const struct tm_requests *requests;
    const tm_route_calls *calls;           /* by route */
    int64_t (*costs)[TM_ROUTE_COSTS];      /* by route */
    struct tm_routes_over_time *over_time; /* or NULL */
};

/* `profile` is NULL if the trace lacks it. */
static void add_profile(struct maker *maker, enum tm_route_cost cost, const struct tm_profile *profile)
{
    if (!profile) {
        for (size_t i = 0; i < maker->requests->routes.count; i++)
            maker->costs[i][cost] = TM_UNKNOWN;
        return;
    }
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        bool is_recorder = cost == TM_COST_CPU && tm_is_recorder_stack(profile->tree, sample->key.stack);
        int64_t *sum = &maker->costs[sample->key.route.index][is_recorder ? TM_COST_RECORDER : cost];
        *sum = tm_add(*sum, sample->values[profile->column_count - 1]);
    }
    if (maker->over_time) /* the profile was made for this question alone */
        tm_keep_cost_over_time(maker->over_time, cost, (struct tm_profile *)profile);
}

/* No time of a kind is an answer only if the trace would have shown it. */
static struct tm_time_split known_part(const struct maker *maker, struct tm_time_split split)
{
    const struct tm_result *result = maker->trace->result;
    bool shows_waits = maker->times->has_samples || maker->times->has_awaits ||
                       tm_result_count(result, TM_EVENT_CONTENTION_START) ||
                       tm_result_count(result, TM_EVENT_WAIT_START);
    if (!maker->times->has_awaits)
        split.of[TM_TIME_AWAIT] = TM_UNKNOWN;
    if (!maker->times->has_samples)
        split.of[TM_TIME_RUNNING] = split.of[TM_TIME_RECORDER] = TM_UNKNOWN;
    if (!shows_waits)
        split.of[TM_TIME_BLOCKED] = TM_UNKNOWN;
    if (!tm_trace_shows_pauses(maker->trace))
        split.of[TM_TIME_GC] = TM_UNKNOWN;
    return split;
}

static bool add_costs(struct maker *maker, struct tm_profile_options options, struct tm_error *error)
{
    /* No frame is shown, so names are rewritten only for the patterns that may look for them. */
    struct tm_shaping *shaping = &options.shaping;
    shaping->source_names &= shaping->include.count || shaping->exclude.count || shaping->root || shaping->leaf;
    const struct tm_profile *cpu, *alloc, *exceptions;
    if (!tm_trace_figures(maker->trace, &options, "cpu", &cpu, error) ||
        !tm_trace_figures(maker->trace, &options, "alloc", &alloc, error) ||
        !tm_trace_figures(maker->trace, &options, "exceptions", &exceptions, error))
        return false;
    if (cpu && cpu->samples.count)
        tm_warn_of_guesses(maker->trace->notes, cpu);
    add_profile(maker, TM_COST_CPU, cpu);
    if (!cpu)
        add_profile(maker, TM_COST_RECORDER, NULL);
    add_profile(maker, TM_COST_ALLOC, alloc);
    add_profile(maker, TM_COST_EXCEPTIONS, exceptions);
    for (size_t i = 0; i < maker->requests->routes.count; i++) {
        struct tm_time_split split = known_part(maker, maker->times->routes[i]);
        maker->costs[i][TM_COST_AWAIT] = split.of[TM_TIME_AWAIT];
        maker->costs[i][TM_COST_BLOCKED] = split.of[TM_TIME_BLOCKED];
        maker->costs[i][TM_COST_GC] = split.of[TM_TIME_GC];
    }
    return true;
}

static bool is_chosen(const struct tm_chosen *choice, struct tm_process_id process)
{
    return tm_process_is_chosen(choice, tm_summary_process(choice->summary, process)->same_as);
}

static int by_total_time(const void *left, const void *right, void *unused)
{
    const struct tm_route_row *a = left, *b = right;
    if (a->is_connection != b->is_connection)
        return TM_COMPARE(a->is_connection, b->is_connection);
    return a->total != b->total ? TM_COMPARE(b->total, a->total) : strcmp(a->route, b->route);
}

static void add_routes(const struct maker *maker, struct tm_request_table *table)
{
    struct tm_pool *pool = maker->trace->pool;
    const struct tm_chosen *choice = maker->trace->choice;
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
            .calls = maker->calls[id.index],
            .is_connection = maker->times->is_connection[id.index],
        };
        memcpy(row.costs, maker->costs[id.index], sizeof row.costs);
        TM_PUSH(pool, &table->routes, row);
        table->count += row.count;
        table->total = tm_add(table->total, row.total);
        table->has_several_processes |= row.pid != table->routes.at[0].pid;
    }
    TM_SORT(pool, &table->routes, by_total_time, NULL);
}

static void add_slowest(const struct maker *maker, bool shows_paths, struct tm_request_table *table)
{
    const struct tm_summary *summary = maker->trace->summary;
    TM_EACH(const struct tm_request, request, &summary->requests->slowest) {
        if (!is_chosen(maker->trace->choice, request->process) || maker->times->is_connection[request->route.index])
            continue;
        const struct tm_request_time *time = &maker->times->slowest[request->slot];
        const char *route = tm_requests_route(summary->requests, request->route)->name;
        struct tm_slow_request row = {
            .route = route,
            .path = shows_paths && !tm_is_statement(request->path) ? request->path : route,
            .pid = tm_summary_process(summary, request->process)->pid,
            .start = request->start,
            .duration = request->duration,
            .is_open = request->is_open,
            .quiet = request->quiet,
            .times = known_part(maker, time->split),
            .mostly = time->kind,
            .method = time->method,
            .method_time = time->method ? time->method_time : TM_UNKNOWN,
        };
        TM_PUSH(maker->trace->pool, &table->slowest, row);
    }
}

static void add_totals(const struct maker *maker, struct tm_request_table *table)
{
    for (size_t cost = 0; cost < TM_ROUTE_COSTS; cost++) {
        table->untied[cost] = table->all_costs[cost] = maker->costs[TM_ROUTE_NONE][cost];
        for (size_t i = TM_ROUTE_NONE + 1; i < maker->requests->routes.count && table->untied[cost] != TM_UNKNOWN; i++)
            table->all_costs[cost] = tm_add(table->all_costs[cost], maker->costs[i][cost]);
    }
    table->untied[TM_COST_AWAIT] = table->untied[TM_COST_BLOCKED] = table->untied[TM_COST_GC] = TM_UNKNOWN;
}

static bool fail_without_requests(const struct tm_trace *trace, struct tm_error *error)
{
    const struct tm_requests *requests = trace->summary->requests;
    const struct tm_session_options *asked = &trace->options->session;
    bool is_narrowed = asked->from.given || asked->to.given || requests->is_filtered || trace->options->processes.count;
    bool has_any = requests->routes.count > TM_FIRST_ROUTE || requests->is_http || requests->is_filtered;
    if (is_narrowed && has_any)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "the filters leave no request; `tracemill requests` without --request, --process, --from and "
                       "--to shows what there is");
    return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no requests. To record them: %s",
                   tm_trace_recording_command(trace, TM_RECIPE_LATENCY));
}

static void warn_of_untied_costs(struct tm_trace *trace, const struct tm_request_table *routes)
{
    static const char *const names[TM_ROUTE_COSTS] = {
        [TM_COST_CPU] = "cpu", [TM_COST_ALLOC] = "allocated bytes", [TM_COST_EXCEPTIONS] = "throws"};
    struct tm_text shares = {.pool = trace->pool};
    for (size_t i = 0; i < TM_ROUTE_COSTS; i++) {
        if (!names[i] || routes->untied[i] == TM_UNKNOWN)
            continue;
        double share = tm_percent(routes->untied[i], routes->all_costs[i]);
        if (share >= TM_NOTABLE_PERCENT)
            tm_put_item(&shares, tm_format(trace->pool, "%.1f%% of %s", share, names[i]));
    }
    if (!shares.size)
        return;
    const char *next_step = "see `tracemill tree --by request`";
    if (!trace->summary->requests->has_activity_ids)
        next_step = tm_format(trace->pool, "for activity ids, record with `%s`",
                              tm_trace_recording_command(trace, TM_RECIPE_LATENCY));
    tm_warn(trace->notes, "%s could not be tied to a request; %s", tm_text_string(&shares), next_step);
}

static bool fill_table(struct tm_trace *trace, const struct tm_question *question, struct tm_request_table *table,
                       struct tm_error *error)
{
    static const struct tm_request_options defaults = {.slowest = TM_USUAL_SLOWEST};
    const struct tm_request_options *options = question->details ? question->details : &defaults;
    if (trace->kind == TM_TRACE_IMPORTED)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "is a profile, which has no requests; give the trace that it was made from");
    const struct tm_requests *requests = trace->summary->requests;
    bool has_open_ones = requests->open_at_start || requests->open_at_end;
    if (!requests->count && !has_open_ones)
        return fail_without_requests(trace, error);
    struct tm_profile_context context = tm_profile_context_of(trace);
    struct maker maker = {
        .trace = trace,
        .times = tm_split_request_times(&context, &question->profile.frame_rules),
        .requests = requests,
        .calls = tm_list_route_calls(&context),
        .costs = tm_alloc(trace->pool, requests->routes.count, sizeof *maker.costs),
        .over_time = options->over_time ? TM_NEW(trace->pool, struct tm_routes_over_time) : NULL,
    };
    if (!add_costs(&maker, question->profile, error))
        return false;
    *table = (struct tm_request_table){.open_at_start = requests->open_at_start,
                                       .open_at_end = requests->open_at_end,
                                       .lists_all_calls = options->lists_all_calls,
                                       .shown_routes = question->view.rows,
                                       .shown_slowest = options->slowest,
                                       .over_time = maker.over_time};
    add_totals(&maker, table);
    add_routes(&maker, table);
    if (maker.over_time)
        tm_list_counted_requests(maker.over_time, trace, maker.times, table);
    add_slowest(&maker, options->shows_paths, table);
    if (!table->count && !has_open_ones)
        return fail_without_requests(trace, error);
    if (!options->is_beside_profiles)
        warn_of_untied_costs(trace, table);
    return true;
}

static const void *answer(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error)
{
    struct tm_request_table *table = TM_NEW(trace->pool, struct tm_request_table);
    return fill_table(trace, question, table, error) ? table : NULL;
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_plan_figures(pool, &question->profile, "cpu", read);
}

const struct tm_topic tm_requests_topic = {
    .name = "requests",
    .needs = TM_NEED_REQUESTS | TM_NEED_LATENCY,
    .plan = plan,
    .answer = answer,
    .print = tm_print_requests,
};
