/* requests.c: the command to show what each route cost, and the slowest single requests. */
#include "profiles/advice.h"
#include "topics/requests/print.h"

#include "cli/call.h"
#include "pipeline/requests.h"
#include "pipeline/trace.h"
#include "profiles/trace.h"
#include "transform/roots.h"

enum { USUAL_ROUTES = 40, USUAL_SLOWEST = 10 };

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_request_limits limits; /* no limit on routes is 0 */
};

static const struct options defaults = {.limits.slowest = USUAL_SLOWEST};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {.name = "number",
     .letter = 'n',
     .value = "N",
     .help = "the routes to show; by default 40 as text, and all as JSON",
     TM_SETS(count, struct options, limits.routes)},
    {.name = "slowest",
     .value = "N",
     .help = "the single requests to show, up to 100; by default 10",
     TM_SETS(count, struct options, limits.slowest)},
    {TM_INCLUDES(tm_stack_table, struct options, profile)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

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
                   tm_trace_recording_command(trace, "latency"));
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
        next_step = "for activity ids, " TM_REQUESTS_ADVICE;
    tm_warn(trace->notes, "%s could not be tied to a request; %s", tm_text_string(&shares), next_step);
}

/* A report in a file, or in Markdown, is passed on. JSON is for programs, which need the paths. */
static bool shows_paths(const struct options *options)
{
    const char *file = options->printing.path;
    bool is_passed_on = (file && strcmp(file, "-") != 0) || tm_printed_format(&options->printing) == TM_TABLE_MARKDOWN;
    return options->read.session.keeps_paths || tm_prints_data(&options->printing) || !is_passed_on;
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (options->limits.slowest > TM_SLOWEST_KEPT)
        return tm_fail_usage(error, "--slowest takes at most %d; to see others, choose them with --request or --from",
                             TM_SLOWEST_KEPT);
    if (!options->limits.routes)
        options->limits.routes = tm_prints_data(&options->printing) ? UINT32_MAX : USUAL_ROUTES;
    /* No frame is shown, so names are rewritten only for the patterns that may look for them. */
    const struct tm_shaping *shaping = &options->profile.shaping;
    options->profile.shaping.source_names =
        shaping->include.count || shaping->exclude.count || shaping->root || shaping->leaf;
    options->profile.by = TM_BY_NONE;
    tm_plan_request_sources(call->pool, &options->profile, &options->read);
    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], &options->read, error);
    if (!trace)
        return false;
    if (trace->kind == TM_TRACE_IMPORTED)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "is a profile, which has no requests; give the trace that it was made from");
    const struct tm_requests *requests = trace->summary->requests;
    bool has_open_ones = requests->open_at_start || requests->open_at_end;
    if (!requests->count && !has_open_ones)
        return fail_without_requests(trace, error);
    struct tm_request_sources sources;
    if (!tm_gather_request_sources(trace, &options->profile, &sources, error))
        return false;
    struct tm_request_table routes = tm_make_request_table(call->pool, &sources);
    if (!routes.count && !has_open_ones)
        return fail_without_requests(trace, error);
    warn_of_untied_costs(trace, &routes);
    if (!shows_paths(options))
        TM_EACH(struct tm_slow_request, request, &routes.slowest)
            request->path = request->route;
    struct tm_printing printing;
    if (!tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    tm_report_requests(printing.report, &routes, options->limits);
    return tm_call_end_report(call, &printing, error);
}

const struct tm_command tm_requests_command = {
    .name = "requests",
    .operands = "TRACE",
    .summary = "show what each route cost, and the slowest single requests",
    .example = "tracemill requests app.nettrace --request '*/checkout/*'",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .lacks = TM_WITH_FRAMES,
    .run = run,
};
