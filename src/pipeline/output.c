#include "pipeline/output.h"

#include "pipeline/replacing.h"
#include "profiles/trace.h"
#include "topics/gc/gc.h"
#include "write/firefox/marker_list.h"
#include "write/overview.h"

/* speedscope needs about forty times a file's size in memory, which beyond this nears what a browser gives a tab. */
#define HUGE_TIMELINE (UINT64_C(64) << 20)

static bool wants_timeline(const struct tm_output_options *options)
{
    bool totals_only = options->aggregate && options->format->aggregates;
    return options->format->timeline && !totals_only;
}

static bool wants_overview(const struct tm_output_options *options)
{
    return options->format->overview && !options->aggregate;
}

static bool wants_markers(const struct tm_output_options *options)
{
    return options->format->markers && wants_timeline(options);
}

void tm_plan_output(struct tm_pool *pool, const struct tm_output_options *options, struct tm_read_options *read)
{
    if (options->format->profile)
        tm_plan_profile(pool, &options->profile, read);
    else
        read->gc_filter.of_chosen_requests = read->session.request_filters.count > 0;
    if (wants_overview(options))
        tm_plan_overview(pool, &options->profile, read);
    if (wants_markers(options))
        tm_plan_markers(read);
    read->session.needs |= options->format->lines ? TM_NEED_LINES : 0U;
    read->session.needs |=
        (wants_timeline(options) ? TM_NEED_TIMELINE : 0U) | (options->format->collections ? TM_NEED_COLLECTIONS : 0U);
}

static bool check_collections(struct tm_trace *trace, const tm_collections *chosen, struct tm_error *error)
{
    const struct tm_read_options *read = trace->options;
    uint64_t in_all = tm_result_count(trace->result, TM_EVENT_GC_END);
    if (!chosen->count && in_all &&
        (tm_gc_filter_is_set(&read->gc_filter) || read->processes.count || read->session.from.given ||
         read->session.to.given))
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "the filters leave none of its %llu collections in %.3f ms; `tracemill gc` without them shows "
                       "what there is",
                       (unsigned long long)in_all, (double)trace->summary->duration / 1e6);
    if (!chosen->count)
        tm_warn(trace->notes, "has no collections: none happened, or they were not recorded. To record them: %s",
                tm_trace_recording_command(trace, TM_RECIPE_GC));
    return true;
}

bool tm_prepare_output(struct tm_trace *trace, const struct tm_output_options *options, struct tm_output *output,
                       struct tm_error *error)
{
    const struct tm_format *format = options->format;
    *output = (struct tm_output){.title = trace->title,
                                 .summary = trace->summary,
                                 .collections = tm_chosen_collections(trace),
                                 .style = trace->options->naming.style};
    if (!format->profile)
        return check_collections(trace, output->collections, error);
    if (wants_markers(options) && trace->kind == TM_TRACE_RECORDED) {
        output->markers = tm_gather_markers(trace, &options->profile, error);
        if (!output->markers)
            return false;
    }
    struct tm_profile_options wanted = options->profile;
    wanted.prefer_wall = format->timeline;
    if (wants_overview(options) && trace->kind == TM_TRACE_IMPORTED)
        output->overview = tm_gather_overview(trace, &wanted, NULL);
    struct tm_profile *profile = tm_trace_profile(trace, &wanted, error);
    bool has_overview = wants_overview(options) && trace->kind == TM_TRACE_RECORDED;
    if (!profile) {
        bool shows_collections = format->collections || has_overview || output->markers;
        bool has_markers = output->markers && output->markers->all.count;
        bool has_more_to_show = (shows_collections && output->collections->count) || has_markers;
        if (wanted.name || error->kind != TM_ERROR_MISSING || !has_more_to_show)
            return false;
    }
    if (has_overview)
        output->overview = tm_gather_overview(trace, &wanted, profile);
    if (!profile)
        return true;
    if (!wants_timeline(options) && !has_overview)
        profile->timelines.count = 0;
    if (format->timeline && !format->aggregates && !profile->timelines.count)
        tm_warn(trace->notes, "%s has no timeline, so the %s output leaves it out; use -f speedscope or -f pprof",
                profile->name, format->name);
    tm_warn_of_gaps(trace, profile);
    output->profile = profile;
    return true;
}

bool tm_prepare_totals(struct tm_trace *trace, const struct tm_profile_options *options, struct tm_output *output,
                       struct tm_error *error)
{
    *output = (struct tm_output){.title = trace->title,
                                 .summary = trace->summary,
                                 .style = trace->options->naming.style,
                                 .profile = tm_trace_profile(trace, options, error)};
    return output->profile != NULL;
}

struct tm_sink *tm_open_output(struct tm_pool *pool, const struct tm_format *format, const char *path,
                               struct tm_error *error)
{
    enum tm_packing packing = format->gzipped ? TM_PACK_GZIP : tm_packing_of(path);
    if (!tm_check_replaceable(pool, path, false, error))
        return NULL;
    struct tm_sink *sink = tm_sink_open(pool, path, packing, error);
    if (!sink || packing == TM_PACK_NONE || !tm_sink_is_terminal(sink))
        return sink;
    tm_error_set(error, TM_ERROR_USAGE, TM_NO_OFFSET,
                 "%s is binary and is not written to a terminal; name a file with -o, or use -f folded", format->name);
    return NULL;
}

bool tm_write_output(struct tm_pool *pool, const struct tm_format *format, const struct tm_output *output,
                     struct tm_sink *sink, struct tm_notes *notes, struct tm_error *error)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_output whole = *output;
    whole.warnings = (tm_strings){0};
    TM_EACH(const char *const, line, &output->warnings)
        TM_PUSH(scratch, &whole.warnings, *line);
    tm_strings latest = tm_shareable_warnings(scratch, notes);
    TM_EACH(const char *const, line, &latest)
        TM_PUSH(scratch, &whole.warnings, *line);
    format->write(scratch, &whole, tm_sink_text(sink));
    tm_pool_destroy(scratch);
    if (format->strains_viewers && tm_sink_size(sink) > HUGE_TIMELINE)
        tm_warn(notes,
                "the %s output is %llu MiB, which a viewer may fail to open; -f html and -f firefox are far smaller. "
                "Or narrow it with --from, --to or --thread%s",
                format->name, (unsigned long long)(tm_sink_size(sink) >> 20),
                format->aggregates ? ", or write only the totals with --aggregate" : "");
    return tm_sink_commit(sink, error);
}

bool tm_is_profile_name(const char *name)
{
    return tm_profile_kind_named(name) != NULL;
}
