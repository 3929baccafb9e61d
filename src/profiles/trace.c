#include "profiles/trace.h"

#include "normalize/pass.h"
#include "profiles/cpu/builder.h"
#include "profiles/gaps.h"
#include "profiles/request_warnings.h"
#include "profiles/sample_type.h"
#include "transform/merge.h"
#include "transform/rename.h"
#include "transform/roots.h"

static bool apply_filters(struct tm_trace *trace, struct tm_error *error)
{
    const struct tm_read_options *options = trace->options;
    const struct tm_result *result = trace->result;
    if (result->from > trace->summary->duration || result->to < 0 || result->from > result->to) {
        struct tm_text span = {.pool = trace->pool};
        tm_put_ms(&span, trace->summary->duration);
        tm_put(&span, " ms");
        if (trace->summary->start_utc != TM_UNKNOWN) {
            tm_put(&span, " from ");
            tm_put_utc(&span, trace->summary->start_utc);
        }
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "--from and --to leave nothing; the trace covers %s",
                       tm_text_string(&span));
    }
    struct tm_chosen *choice = TM_NEW(trace->pool, struct tm_chosen);
    choice->summary = trace->summary;
    trace->choice = choice;
    if (!tm_choose_processes(trace->pool, choice, &options->processes, error) ||
        !tm_choose_threads(trace->pool, choice, &options->threads, error) || !tm_check_request_filters(result, error))
        return false;
    trace->collections = tm_collections_of_chosen(trace->pool, choice, &result->collections);
    return true;
}

static struct tm_naming naming_of(const struct tm_read_options *options)
{
    struct tm_naming naming = options->naming;
    naming.lines = (options->session.needs | options->needs_if_recorded) & TM_NEED_LINES;
    return naming;
}

bool tm_trace_take_result(struct tm_trace *trace, struct tm_session *session, struct tm_error *error)
{
    trace->result = tm_session_result(session, trace->library, trace->tree, naming_of(trace->options), &trace->namer);
    trace->summary = &trace->result->summary;
    trace->cache = TM_NEW(trace->pool, struct tm_profile_cache);
    return apply_filters(trace, error);
}

bool tm_trace_narrow(struct tm_trace *trace, const struct tm_read_options *options, struct tm_error *error)
{
    struct tm_naming before = trace->options->naming;
    trace->options = options;
    if (trace->kind == TM_TRACE_IMPORTED)
        return true;
    if (before.style != options->naming.style || before.addresses != options->naming.addresses)
        trace->namer = tm_namer_create(trace->result, trace->tree, naming_of(options), trace->library);
    return apply_filters(trace, error);
}

uint64_t tm_trace_sample_count(const struct tm_trace *trace)
{
    return tm_result_count(trace->result, TM_EVENT_THREAD_SAMPLE) +
           tm_result_count(trace->result, TM_EVENT_CPU_SAMPLE) + tm_result_count(trace->result, TM_EVENT_PERF_CPU);
}

struct tm_profile_context tm_profile_context_of(const struct tm_trace *trace)
{
    return (struct tm_profile_context){
        .result = trace->result,
        .choice = trace->choice,
        .cache = trace->cache,
        .namer = trace->namer,
        .tree = trace->tree,
        .notes = trace->notes,
        .tool = tm_tool_for(trace->summary->traits.recorder, trace->summary->system),
        .filters_threads = trace->options->threads.count > 0,
    };
}

void tm_plan_profile(struct tm_pool *pool, const struct tm_profile_options *options, struct tm_read_options *read)
{
    tm_plan_session(pool, options, &read->session);
    const struct tm_profile_kind *kind = options->name ? tm_profile_kind_named(options->name) : NULL;
    if (kind && kind->origins[0] == TM_FROM_INDUCED_GC) {
        read->session.induced = read->gc_filter;
        read->session.induced.of_chosen_requests = false; /* a profile chooses requests once their routes are known */
    }
    if (!kind)
        read->sample_type = options->name;
}

tm_strings tm_trace_profiles(struct tm_trace *trace)
{
    struct tm_profile_context context = tm_profile_context_of(trace);
    return tm_present_profiles(&context);
}

const char *tm_trace_recording_command(const struct tm_trace *trace, enum tm_recipe_id recipe)
{
    return tm_recipe_command(trace->pool, recipe, tm_tool_for(trace->summary->traits.recorder, trace->summary->system));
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
    if (profile && trace->kind == TM_TRACE_IMPORTED && trace->options->naming.style == TM_STYLE_SHORT)
        tm_profile_shorten(profile);
    if (!profile || !tm_profile_choose(profile, options->weight, error) ||
        !tm_profile_shape(profile, &options->shaping, error))
        return NULL;
    if (profile->summary)
        tm_profile_add_roots(profile, options->by);
    tm_profile_tag(profile, &options->labels);
    return profile;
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
    tm_warn_of_guesses(trace->notes, profile);
    /* An output may keep requests for its own sake, and the user then misses nothing. */
    const struct tm_session_options *asked = &trace->options->session;
    if (asked->needs & TM_NEED_REQUESTS || asked->request_filters.count)
        tm_warn_of_requests(&context, profile);
}

const struct tm_profile *tm_profile_of_snapshot(struct tm_trace *trace, struct tm_profile_options options,
                                                uint32_t number, struct tm_error *error)
{
    options.snapshot = number;
    const struct tm_profile *profile = tm_trace_profile(trace, &options, error);
    if (profile)
        tm_warn_of_gaps(trace, profile);
    return profile;
}

/* `record` is told from `watch` by its samples. */
bool tm_trace_has_default_events(const struct tm_trace *trace)
{
    return trace->summary->traits.recorder == TM_RECORDER_TRACEMILL &&
           (tm_trace_sample_count(trace) || tm_result_count(trace->result, TM_EVENT_PROCESS_USAGE));
}
