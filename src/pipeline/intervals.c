#include "pipeline/intervals.h"

#include "model/requests.h"
#include "profiles/figures.h"

void tm_plan_intervals(struct tm_pool *pool, const struct tm_profile_options *options, struct tm_read_options *read)
{
    struct tm_profile_options cpu = *options;
    cpu.name = "cpu";
    tm_plan_profile(pool, &cpu, read);
    read->session.needs |= TM_NEED_TIMELINE | TM_NEED_COLLECTIONS | TM_NEED_REQUESTS | TM_NEED_INTERVALS;
}

static const tm_figures *chosen_request_starts(const struct tm_trace *trace)
{
    const struct tm_result *result = trace->result;
    tm_figures *starts = TM_NEW(result->pool, tm_figures);
    TM_EACH(const struct tm_request_start, start, &result->series.request_starts) {
        const struct tm_route *route = tm_requests_route(result->summary.requests, start->route);
        struct tm_process_id process = tm_summary_process(&result->summary, route->process)->same_as;
        if (route->count && tm_process_is_chosen(trace->choice, process))
            TM_PUSH(result->pool, starts, start->time);
    }
    return starts;
}

static const tm_collections *pausing_collections(const struct tm_trace *trace)
{
    const struct tm_result *result = trace->result;
    tm_collections *rows = TM_NEW(result->pool, tm_collections);
    TM_EACH(const struct tm_collection, row, &result->crossing_collections)
        if (tm_process_is_chosen(trace->choice, row->process))
            TM_PUSH(result->pool, rows, *row);
    TM_EACH(const struct tm_collection, row, trace->collections)
        TM_PUSH(result->pool, rows, *row);
    return rows;
}

bool tm_gather_interval_sources(struct tm_trace *trace, const struct tm_profile_options *options,
                                struct tm_intervals intervals, struct tm_interval_sources *sources,
                                struct tm_error *error)
{
    const struct tm_result *result = trace->result;
    *sources = (struct tm_interval_sources){.choice = trace->choice, .counters = &result->series.counters};
    if (trace->summary->requests->count)
        sources->request_starts = chosen_request_starts(trace);
    if (tm_trace_shows_pauses(trace))
        sources->collections = pausing_collections(trace);
    struct tm_profile_options cut = *options;
    cut.intervals = &intervals;
    if (!tm_trace_figures(trace, &cut, "cpu", &sources->cpu, error) ||
        !tm_trace_figures(trace, options, "alloc", &sources->alloc, error) ||
        !tm_trace_figures(trace, options, "contention", &sources->contention, error) ||
        !tm_trace_figures(trace, options, "exceptions", &sources->exceptions, error))
        return false;
    if (sources->cpu && sources->cpu->samples.count)
        tm_warn_of_gaps(trace, sources->cpu);
    if (sources->cpu && sources->cpu->estimate.time)
        sources->processors = tm_result_processors(result);
    return true;
}
