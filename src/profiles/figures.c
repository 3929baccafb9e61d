#include "profiles/figures.h"

#include "transform/roots.h"

/* --from and --to keep events out of the totals, but they are still counted. */
static const struct {
    const char *profile;
    enum tm_event_kind kind;
} evidence[] = {
    {"cpu", TM_EVENT_THREAD_SAMPLE},         {"cpu", TM_EVENT_CPU_SAMPLE},
    {"cpu", TM_EVENT_UNIVERSAL_CPU},         {"alloc", TM_EVENT_ALLOCATION_TICK},
    {"alloc", TM_EVENT_ALLOCATION_RANDOM},   {"alloc", TM_EVENT_ALLOCATION_OBJECTS},
    {"alloc", TM_EVENT_PROFILER_ALLOCATION}, {"contention", TM_EVENT_CONTENTION_START},
    {"exceptions", TM_EVENT_EXCEPTION},      {"cpu", TM_EVENT_PERF_CPU},
};

static bool was_recorded(const struct tm_trace *trace, const char *name)
{
    for (size_t i = 0; i < TM_COUNT(evidence); i++)
        if (strcmp(evidence[i].profile, name) == 0 && tm_result_count(trace->result, evidence[i].kind))
            return true;
    struct tm_profile_context context = tm_profile_context_of(trace);
    return tm_has_kind(&context, tm_profile_kind_named(name));
}

void tm_plan_figures(struct tm_pool *pool, const struct tm_profile_options *options, const char *name,
                     struct tm_read_options *read)
{
    struct tm_profile_options named = *options;
    named.name = name;
    named.by = TM_BY_NONE;
    tm_plan_profile(pool, &named, read);
}

bool tm_trace_figures(struct tm_trace *trace, const struct tm_profile_options *options, const char *name,
                      const struct tm_profile **profile, struct tm_error *error)
{
    *profile = NULL;
    if (!was_recorded(trace, name))
        return true;
    struct tm_profile_options named = *options;
    named.name = name;
    named.by = TM_BY_NONE;
    *profile = tm_trace_profile(trace, &named, error);
    if (*profile)
        return true;
    if (error->kind != TM_ERROR_MISSING)
        return false;
    *profile = tm_profile_create(trace->tree, name, &tm_profile_kind_named(name)->count, 1);
    return true;
}

/* The sampler's suspensions come under the GC's keyword. */
bool tm_trace_shows_pauses(const struct tm_trace *trace)
{
    return tm_result_count(trace->result, TM_EVENT_GC_END) || tm_result_count(trace->result, TM_EVENT_SUSPEND_BEGIN);
}
