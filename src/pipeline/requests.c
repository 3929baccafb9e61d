#include "pipeline/requests.h"

#include "profiles/figures.h"
#include "profiles/latency/times.h"

void tm_plan_request_sources(struct tm_pool *pool, const struct tm_profile_options *options,
                             struct tm_read_options *read)
{
    struct tm_profile_options cpu = *options;
    cpu.name = "cpu";
    tm_plan_profile(pool, &cpu, read);
    read->session.needs |= TM_NEED_REQUESTS | TM_NEED_LATENCY;
}

bool tm_gather_request_sources(struct tm_trace *trace, const struct tm_profile_options *options,
                               struct tm_request_sources *sources, struct tm_error *error)
{
    struct tm_profile_context context = tm_profile_context_of(trace);
    *sources = (struct tm_request_sources){
        .choice = trace->choice,
        .times = tm_split_request_times(&context, &options->frame_rules),
        .has_pauses = tm_trace_shows_pauses(trace),
    };
    sources->has_waits = sources->times->has_samples || tm_result_count(trace->result, TM_EVENT_CONTENTION_START) ||
                         tm_result_count(trace->result, TM_EVENT_WAIT_START) || sources->times->has_awaits;
    if (!tm_trace_figures(trace, options, "cpu", &sources->cpu, error) ||
        !tm_trace_figures(trace, options, "alloc", &sources->alloc, error) ||
        !tm_trace_figures(trace, options, "exceptions", &sources->exceptions, error))
        return false;
    if (sources->cpu && sources->cpu->samples.count)
        tm_warn_of_estimate(trace, sources->cpu);
    return true;
}
