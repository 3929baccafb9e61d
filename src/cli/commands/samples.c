/* samples.c: the command to show which thread samples count as work and which as waiting, and why. */
#include "topics/functions/print/samples.h"
#include "cli/call.h"
#include "transform/roots.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_view_options view;
};

static const struct options defaults = {.view.rows = 20};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_stack_table, struct options, profile)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {TM_INCLUDES(tm_own_table, struct options, view)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    options->profile.with_state = true;
    options->profile.by = TM_BY_NONE;
    options->profile.shaping.source_names = tm_shows_source_names(&options->read, &options->printing);
    tm_plan_profile(call->pool, &options->profile, &options->read);
    options->read.session.needs |= TM_NEED_COLLECTIONS;
    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], &options->read, error);
    if (!trace)
        return false;
    options->profile.name = tm_result_count(trace->result, TM_EVENT_THREAD_SAMPLE) ? "wall" : "cpu";
    const struct tm_profile *profile = tm_trace_profile(trace, &options->profile, error);
    struct tm_printing printing;
    if (!profile || !tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    tm_warn_of_gaps(trace, profile);
    tm_call_check_own(call, profile, options->view);
    struct tm_view view = tm_view_make(call->pool, profile, tm_printed_view(options->view, &options->printing));
    tm_report_samples(printing.report, &view);
    return tm_call_end_report(call, &printing, error);
}

const struct tm_command tm_samples_command = {
    .name = "samples",
    .operands = "TRACE",
    .summary = "show which thread samples count as work and which as waiting, and why",
    .example = "tracemill samples app.nettrace",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
