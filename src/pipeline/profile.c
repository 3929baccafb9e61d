#include "pipeline/profile.h"

#include "pipeline/sample_type.h"
#include "profiles/cpu/warnings.h"
#include "profiles/gaps.h"
#include "profiles/requests.h"
#include "transform/merge.h"
#include "transform/roots.h"

struct tm_profile_context tm_profile_context_of(const struct tm_trace *trace)
{
    return (struct tm_profile_context){
        .session = trace->session,
        .namer = trace->namer,
        .tree = trace->tree,
        .notes = trace->notes,
        .recorder = trace->summary->traits.recorder,
        .filters_threads = trace->options->threads.count > 0,
    };
}

void tm_plan_profile(struct tm_pool *pool, const struct tm_profile_options *options, struct tm_read_options *read)
{
    tm_plan_session(pool, options, &read->session);
    if (!options->name || !tm_profile_kind_named(options->name))
        read->sample_type = options->name;
}

tm_strings tm_trace_profiles(struct tm_trace *trace)
{
    struct tm_profile_context context = tm_profile_context_of(trace);
    return tm_present_profiles(&context);
}

const char *tm_trace_recording_command(const struct tm_trace *trace, const char *name)
{
    struct tm_profile_context context = tm_profile_context_of(trace);
    return tm_recording_advice(&context, tm_profile_kind_named(name), name);
}

struct tm_outer_snapshots tm_trace_outer_snapshots(const struct tm_trace *trace)
{
    if (trace->kind == TM_TRACE_IMPORTED)
        return (struct tm_outer_snapshots){0};
    struct tm_profile_context context = tm_profile_context_of(trace);
    return tm_find_outer_snapshots(&context);
}

static struct tm_profile *build(const struct tm_trace *trace, const struct tm_profile_options *options,
                                struct tm_error *error)
{
    struct tm_profile_context context = tm_profile_context_of(trace);
    return tm_make_profile(&context, options, error);
}

struct tm_profile *tm_trace_profile(struct tm_trace *trace, const struct tm_profile_options *options,
                                    struct tm_error *error)
{
    struct tm_profile *profile = trace->kind == TM_TRACE_IMPORTED
                                     ? tm_choose_sample_type(trace->imported, options->name, error)
                                     : build(trace, options, error);
    if (!profile || !tm_profile_choose(profile, options->weight, error) ||
        !tm_profile_shape(profile, &options->shaping, error))
        return NULL;
    if (profile->summary)
        tm_profile_add_roots(profile, options->by);
    tm_profile_tag(profile, &options->labels);
    return profile;
}

void tm_warn_of_estimate(struct tm_trace *trace, const struct tm_profile *profile)
{
    tm_warn_of_guesses(trace->notes, profile);
}

void tm_warn_of_gaps(struct tm_trace *trace, const struct tm_profile *profile)
{
    if (trace->kind == TM_TRACE_IMPORTED)
        return;
    struct tm_profile_context context = tm_profile_context_of(trace);
    struct tm_trace_arguments arguments = {
        .path = trace->path,
        .member = trace->member,
        .processes = trace->options->processes,
        .threads = trace->options->threads,
        .has_symbol_paths = trace->options->symbol_paths.count > 0,
    };
    tm_warn_of_stacks(&context, &arguments, profile);
    tm_warn_of_estimate(trace, profile);
    /* An output may keep requests for its own sake, and the user then misses nothing. Intervals only count them. */
    const struct tm_session_options *asked = &trace->options->session;
    bool shows_routes = asked->needs & TM_NEED_REQUESTS && !(asked->needs & TM_NEED_INTERVALS);
    if (shows_routes || asked->request_filters.count)
        tm_warn_of_requests(&context, profile);
}
