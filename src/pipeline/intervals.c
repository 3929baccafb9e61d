#include "pipeline/intervals.h"

#include "model/requests.h"
#include "pipeline/figures.h"
#include "profiles/cpu/estimate.h"

void tm_plan_intervals(struct tm_pool *pool, const struct tm_profile_options *options, struct tm_read_options *read)
{
    struct tm_profile_options cpu = *options;
    cpu.name = "cpu";
    tm_plan_profile(pool, &cpu, read);
    read->session.needs |= TM_NEED_TIMELINE | TM_NEED_COLLECTIONS | TM_NEED_REQUESTS | TM_NEED_INTERVALS;
}

static void add_pieces(struct tm_pool *pool, tm_runs *pieces, struct tm_run run, struct tm_intervals intervals)
{
    size_t last = tm_interval_at(intervals, tm_add(run.start, run.weight - 1));
    for (size_t i = tm_interval_at(intervals, run.start); i < last; i++) {
        struct tm_run piece = {
            .start = run.start, .weight = tm_interval_end(intervals, i) - run.start, .sample = run.sample};
        TM_PUSH(pool, pieces, piece);
        run.start += piece.weight;
        run.weight -= piece.weight;
    }
    TM_PUSH(pool, pieces, run);
}

/* The estimate of `cpu` shortens a run and keeps its start. A long run is therefore cut at the intervals' ends first,
 * or all of its processor time would seem to fall in its first part. */
static void cut_working_runs(struct tm_trace *trace, const struct tm_frame_rules *rules, struct tm_intervals intervals)
{
    struct tm_session *session = trace->session;
    if (!tm_session_count(session, TM_EVENT_THREAD_SAMPLE))
        return;
    const struct tm_cpu_estimate *estimate = tm_estimate_cpu(session, trace->namer, trace->tree, rules);
    TM_EACH(tm_runs, runs, &session->tally.timelines) {
        tm_runs pieces = {0};
        TM_EACH(const struct tm_run, run, runs) {
            if (estimate->amounts[run->sample].time)
                add_pieces(session->pool, &pieces, *run, intervals);
            else
                TM_PUSH(session->pool, &pieces, *run);
        }
        tm_release(session->pool, runs->at);
        *runs = pieces;
    }
}

static const tm_figures *chosen_request_starts(const struct tm_session *session)
{
    tm_figures *starts = TM_NEW(session->pool, tm_figures);
    TM_EACH(const struct tm_request_start, start, &session->series.request_starts) {
        const struct tm_route *route = tm_requests_route(session->summary.requests, start->route);
        struct tm_process_id process = tm_summary_process(&session->summary, route->process)->same_as;
        if (route->count && tm_process_is_chosen(&session->choice, process))
            TM_PUSH(session->pool, starts, start->time);
    }
    return starts;
}

static const tm_collections *pausing_collections(const struct tm_trace *trace)
{
    const struct tm_session *session = trace->session;
    tm_collections *rows = TM_NEW(session->pool, tm_collections);
    TM_EACH(const struct tm_collection, row, &session->crossing_collections)
        if (tm_process_is_chosen(&session->choice, row->process))
            TM_PUSH(session->pool, rows, *row);
    TM_EACH(const struct tm_collection, row, trace->collections)
        TM_PUSH(session->pool, rows, *row);
    return rows;
}

bool tm_gather_interval_sources(struct tm_trace *trace, const struct tm_profile_options *options,
                                struct tm_intervals intervals, struct tm_interval_sources *sources,
                                struct tm_error *error)
{
    const struct tm_session *session = trace->session;
    *sources = (struct tm_interval_sources){.choice = &session->choice, .counters = &session->series.counters};
    if (trace->summary->requests->count)
        sources->request_starts = chosen_request_starts(session);
    if (tm_trace_shows_pauses(trace))
        sources->collections = pausing_collections(trace);
    cut_working_runs(trace, &options->frame_rules, intervals);
    if (!tm_trace_figures(trace, options, "cpu", &sources->cpu, error) ||
        !tm_trace_figures(trace, options, "alloc", &sources->alloc, error) ||
        !tm_trace_figures(trace, options, "contention", &sources->contention, error) ||
        !tm_trace_figures(trace, options, "exceptions", &sources->exceptions, error))
        return false;
    if (sources->cpu && sources->cpu->samples.count)
        tm_warn_of_gaps(trace, sources->cpu);
    if (sources->cpu && sources->cpu->estimate.time)
        sources->processors = tm_session_processors(session);
    return true;
}
