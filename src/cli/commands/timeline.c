/* timeline.c: the command to show what happened in each interval of a trace. */
#include "topics/timeline/print.h"

#include <inttypes.h>

#include "cli/call.h"
#include "pipeline/intervals.h"
#include "transform/roots.h"

enum { USUAL_INTERVALS = 50, MOST_INTERVALS = 100000 };

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_view_options view;
    int64_t every; /* 0 to choose one */
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {.name = "every",
     .value = "TIME",
     .help = "the length of an interval, as 500ms; by default a round one that gives up to 50 rows",
     TM_SETS(duration, struct options, every)},
    {TM_INCLUDES(tm_own_table, struct options, view)},
    {TM_INCLUDES(tm_stack_table, struct options, profile)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool choose_intervals(const struct tm_summary *summary, int64_t every, struct tm_intervals *intervals,
                             struct tm_error *error)
{
    *intervals = (struct tm_intervals){.from = TM_MAX(summary->from, 0), .to = TM_MAX(summary->to, 0), .every = every};
    if (!every)
        intervals->every = tm_round_interval(intervals->from, intervals->to, USUAL_INTERVALS);
    size_t count = tm_interval_count(*intervals);
    if (count <= MOST_INTERVALS)
        return true;
    return tm_fail_usage(error,
                         "--every gives %zu rows, and the limit is %d; give --every %" PRId64
                         "ms, or choose a part with --from and --to",
                         count, MOST_INTERVALS,
                         tm_round_interval(intervals->from, intervals->to, MOST_INTERVALS) / 1000000);
}

static bool print(struct tm_call *call, const struct tm_printing_options *options, const struct tm_timeline *timeline,
                  struct tm_error *error)
{
    struct tm_printing printing;
    if (!tm_call_begin_report(call, options, &printing, error))
        return false;
    tm_report_timeline(printing.report, timeline);
    return tm_call_end_report(call, &printing, error);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    enum tm_name_style style = options->read.naming.style;
    options->profile.by = TM_BY_NONE;
    options->profile.shaping.source_names = style == TM_STYLE_DEFAULT || style == TM_STYLE_SOURCE;
    tm_plan_intervals(call->pool, &options->profile, &options->read);
    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], &options->read, error);
    struct tm_intervals intervals;
    struct tm_interval_sources sources;
    if (!trace || !choose_intervals(trace->summary, options->every, &intervals, error) ||
        !tm_gather_interval_sources(trace, &options->profile, intervals, &sources, error))
        return false;
    if (sources.cpu && sources.cpu->samples.count)
        tm_call_check_own(call, sources.cpu, options->view);
    options->view.for_text =
        !tm_prints_data(&options->printing) || tm_printed_format(&options->printing) == TM_TABLE_CSV;
    struct tm_timeline timeline = tm_make_timeline(call->pool, &sources, intervals, options->view);
    return print(call, &options->printing, &timeline, error);
}

const struct tm_command tm_timeline_command = {
    .name = "timeline",
    .operands = "TRACE",
    .summary = "show what happened in each interval, and the function behind a spike",
    .example = "tracemill timeline app.nettrace --every 500ms --own Shop",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
