#include "topics/diff/work.h"

#include "model/route_totals.h"
#include "profiles/latency/connections.h"
#include "topics/diff/collect.h"

void tm_plan_work(struct tm_pool *pool, enum tm_work_unit per, struct tm_read_options *read)
{
    if (per != TM_PER_RUN)
        read->needs_if_recorded |= TM_NEED_REQUESTS; /* They are only counted, so what lacks one needs no warning. */
    if (per == TM_PER_REQUEST)
        read->needs_if_recorded |= TM_NEED_LATENCY; /* Some connections are known only by their waits. */
    if (per == TM_PER_OPERATION) {
        TM_PUSH(pool, &read->session.request_filters, TM_MEASURED_ITERATIONS);
        tm_add_collector(&read->session, &tm_operation_collector, NULL);
    }
}

static bool refuse_operations(struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "has no whole measured iteration of BenchmarkDotNet for --per operation; give the trace that "
                   "`--profiler EP` leaves in BenchmarkDotNet.Artifacts, or use --per request for a service");
}

void tm_explain_lack_of_work(enum tm_work_unit per, struct tm_error *error)
{
    if (per == TM_PER_OPERATION && strstr(error->message, TM_MEASURED_ITERATIONS))
        refuse_operations(error);
}

static bool is_chosen(const struct tm_trace *trace, struct tm_process_id process)
{
    return tm_process_is_chosen(trace->choice, tm_summary_process(trace->summary, process)->same_as);
}

static bool count_operations(const struct tm_trace *trace, int64_t *count, struct tm_error *error)
{
    for (struct tm_process_id process = {0}; process.index < trace->summary->processes.count; process.index++)
        if (is_chosen(trace, process))
            *count = tm_add(*count, tm_operations_of(trace->result, process));
    return *count || refuse_operations(error);
}

static bool count_requests(struct tm_trace *trace, const struct tm_profile_options *options, int64_t *count,
                           struct tm_error *error)
{
    struct tm_profile_context context = tm_profile_context_of(trace);
    struct tm_latency_reader reader = tm_latency_reader_make(&context, &options->frame_rules);
    const bool *is_connection = tm_find_connections(&context, &reader);
    const struct tm_requests *requests = trace->summary->requests;
    for (size_t i = 0; i < requests->routes.count; i++) {
        const struct tm_route *route = &requests->routes.at[i];
        if (route->count && !is_connection[i] && is_chosen(trace, route->process))
            *count = tm_add(*count, route->count);
    }
    return *count ||
           tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no whole request for --per request; record with `%s`",
                   tm_trace_recording_command(trace, TM_RECIPE_LATENCY));
}

bool tm_complete_side(struct tm_trace *trace, struct tm_profile_options options, enum tm_work_unit per,
                      struct tm_side *side, struct tm_error *error)
{
    if (trace->kind == TM_TRACE_RECORDED && side->profile->offered) {
        options.as_sampled = true;
        side->as_sampled = tm_trace_profile(trace, &options, error);
        if (!side->as_sampled)
            return false;
    }
    if (per == TM_PER_RUN)
        return true;
    if (trace->kind == TM_TRACE_IMPORTED || !trace->summary->requests)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "--per needs the events of a trace; give the trace that it was made from");
    if (per == TM_PER_OPERATION)
        return count_operations(trace, &side->work, error);
    return count_requests(trace, &options, &side->work, error);
}
