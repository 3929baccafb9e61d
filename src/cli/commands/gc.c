/* gc.c: the command to summarise garbage collections, and say what to do about them. */
#include "topics/gc/print/gc.h"
#include "cli/follow.h"
#include "cli/summed_pauses.h"
#include "pipeline/gc_evidence.h"
#include "topics/gc/gc.h"
#include "topics/gc/print/groups.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_input_options inputs;
    bool list, follow;
    struct tm_moment at;
    const char *plot;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {.name = "list",
     .help = "print a line for each collection",
     .needs = TM_WITH_ONE_TRACE,
     .without = TM_OPTION_NAMES("at", "thread"),
     TM_SETS(flag, struct options, list)},
    {.name = "at",
     .value = "TIME",
     .help = "print the collection in progress then",
     .needs = TM_WITH_ONE_TRACE,
     .without = TM_OPTION_NAMES("follow", "thread"),
     TM_SETS(moment, struct options, at)},
    {.name = "plot",
     .value = "FILE.svg",
     .help = "draw heap size and pauses over time",
     .needs = TM_WITH_ONE_TRACE,
     .without = TM_OPTION_NAMES("follow"),
     TM_SETS(text, struct options, plot)},
    {TM_INCLUDES(tm_input_table, struct options, inputs)},
    {TM_INCLUDES(tm_gc_filter_table, struct options, read.gc_filter)},
    {TM_INCLUDES(tm_follow_table, struct options, follow), .needs = TM_WITH_ONE_TRACE,
     .without = TM_OPTION_NAMES("request", "member", "thread", "from", "to")},
    {TM_INCLUDES(tm_naming_table, struct options, read), .without = TM_OPTION_NAMES("list", "at", "follow")},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool has_any_of_chosen_requests(const tm_collections *all)
{
    TM_EACH(const struct tm_collection, row, all)
        if (tm_gc_filter_takes(&(struct tm_gc_filter){.of_chosen_requests = true}, row))
            return true;
    return false;
}

static bool fail_as_filtered(struct tm_pool *pool, const struct tm_gc_filter *filter, const tm_collections *all,
                             struct tm_error *error)
{
    if (filter->of_chosen_requests && !has_any_of_chosen_requests(all))
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "the chosen requests triggered none of its %zu collections; `tracemill requests` shows how "
                       "long others paused them",
                       all->count);
    struct tm_gc_variety variety = tm_gc_variety_of(pool, all);
    return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "the filters leave none of its %zu collections; it has generations %s; types %s; reasons %s; and "
                   "pauses of up to %.3f ms",
                   all->count, variety.generations, variety.types, variety.reasons,
                   (double)variety.longest_pause / 1e6);
}

static bool choose(struct tm_trace *trace, const struct tm_gc_filter *filter, tm_collections *chosen,
                   struct tm_error *error)
{
    const struct tm_read_options *options = trace->options;
    TM_EACH(const struct tm_collection, row, trace->collections)
        if (tm_gc_filter_takes(filter, row))
            TM_PUSH(trace->pool, chosen, *row);
    if (trace->collections->count)
        return chosen->count || fail_as_filtered(trace->pool, filter, trace->collections, error);
    bool narrowed = options->processes.count || options->session.from.given || options->session.to.given;
    return !narrowed || !tm_result_count(trace->result, TM_EVENT_GC_END) ||
           tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "the filters leave none of its collections; `tracemill gc --list` without --process, --from and "
                   "--to shows what there is");
}

static bool resolve_time(const struct tm_summary *summary, struct tm_moment at, int64_t *time, struct tm_error *error)
{
    if (at.absolute && summary->start_utc == TM_UNKNOWN)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "does not say when it started; give --at as a time from its start, such as 1.5s");
    *time = at.absolute ? tm_add(at.nanoseconds, -summary->start_utc) : at.nanoseconds;
    return (*time >= 0 && *time <= summary->duration) ||
           tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "--at is %.3f ms from its start, and it covers %.3f ms",
                   (double)*time / 1e6, (double)summary->duration / 1e6);
}

static bool write_plot(struct tm_trace *trace, const tm_collections *rows, struct tm_sink *sink, struct tm_error *error)
{
    if (!rows->count)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no collections to plot. To record them: %s",
                       tm_trace_recording_command(trace, "gc-induced"));
    tm_plot_gc(trace->pool, tm_sink_text(sink), trace->summary, rows);
    return tm_sink_commit(sink, error);
}

static bool report_groups(struct tm_call *call, struct options *options, struct tm_error *error)
{
    unsigned lacking = TM_WITH_ONE_TRACE | TM_WITH_STACKS | TM_WITH_CODE | TM_WITH_THREADS;
    if (!tm_check_lack(call, lacking, "a table of pauses by group", error))
        return false;
    struct tm_pause_groups sum = {.names = tm_interner_make(call->pool)};
    struct tm_printing printing;
    if (!tm_call_begin_report(call, &options->printing, &printing, error) ||
        !tm_call_summed_pauses(call, &options->inputs, &options->read, &sum, error))
        return false;
    const tm_strings *keys = &options->inputs.labels.by;
    tm_report_pause_groups(printing.report, &sum, keys->count == 1 ? keys->at[0] : "group");
    return tm_call_end_report(call, &printing, error);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    options->read.gc_filter.of_chosen_requests = options->read.session.request_filters.count > 0;
    if (tm_has_several_inputs(call) || options->inputs.roots || tm_label_choice_is_set(&options->inputs.labels))
        return report_groups(call, options, error);
    if (options->follow)
        return tm_follow_input(
            call, &(struct tm_follow_options){.printing = &options->printing, .read = &options->read}, error);
    /* The filter is applied here and not in the pass, since findings and the allocation rate need every row. */
    struct tm_gc_filter filter = options->read.gc_filter;
    options->read.gc_filter = (struct tm_gc_filter){0};
    options->read.session.needs |= TM_NEED_COLLECTIONS;
    if (!options->list && !options->at.given)
        options->read.session.needs |= TM_NEED_TOTALS | TM_NEED_PAUSED_CPU;

    struct tm_printing printing;
    struct tm_sink *plot =
        options->plot
            ? tm_call_open_output(call, (struct tm_named_output){.path = options->plot, .kind = TM_OUTPUT_PLOT}, error)
            : NULL;
    if ((options->plot && !plot) || !tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], &options->read, error);
    tm_collections chosen = {0};
    int64_t time = 0;
    if (!trace || !choose(trace, &filter, &chosen, error) ||
        (options->at.given && !resolve_time(trace->summary, options->at, &time, error)) ||
        (plot && !write_plot(trace, &chosen, plot, error)))
        return false;
    if (options->list) {
        tm_report_gc_list(printing.report, trace->summary, &chosen);
    } else if (options->at.given) {
        tm_report_gc_at(printing.report, trace->summary, &chosen, time);
    } else {
        struct tm_gc_evidence evidence =
            tm_gather_gc_evidence(trace, tm_shows_source_names(&options->read, &options->printing));
        tm_report_gc(printing.report, trace->summary, trace->collections, &chosen, &evidence);
    }
    return tm_call_end_report(call, &printing, error);
}

const struct tm_command tm_gc_command = {
    .name = "gc",
    .operands = "TRACE...|DIR",
    .summary = "summarise garbage collections, and say what to do about them",
    .example = "tracemill gc app.nettrace --list --generation 2 --min-pause 10ms",
    .fewest = 1,
    .most = SIZE_MAX,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
