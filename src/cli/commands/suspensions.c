/* suspensions.c: the command to show slow suspensions, and what other threads did meanwhile. */
#include "topics/suspensions/print.h"

#include "cli/call.h"
#include "normalize/naming/stack_ends.h"
#include "transform/rename.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_view_options view;
};

static const struct options defaults = {.view.rows = 40, .read.session.min_suspension = 1000000 /* 1 ms */};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {.name = "min",
     .value = "TIME",
     .help = "list suspensions that took longer to take effect (1ms)",
     TM_SETS(length, struct options, read.session.min_suspension)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

/* `renamer` is NULL unless source names are shown. */
static void name_stack(struct tm_trace *trace, struct tm_renamer *renamer, struct tm_stack_ref *where)
{
    where->stack = where->site.index ? tm_event_stack(trace->namer, where->site) : (struct tm_node_id){0};
    if (renamer)
        where->stack = tm_rename_stack(renamer, where->stack);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    options->read.session.needs |= TM_NEED_SUSPENSIONS | TM_NEED_TOTALS | TM_NEED_COLLECTIONS;

    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], &options->read, error);
    if (!trace)
        return false;
    const struct tm_result *result = trace->result;
    bool has_handles =
        tm_result_count(result, TM_EVENT_HANDLE_SET) || tm_result_count(result, TM_EVENT_HANDLE_DESTROYED);
    bool has_suspensions = tm_result_count(result, TM_EVENT_SUSPEND_END);
    if (!has_suspensions && !has_handles && !tm_result_count(result, TM_EVENT_GC_GLOBAL_HISTORY))
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no suspensions or GC handles. To record them: %s",
                       tm_trace_recording_command(trace, "suspensions"));
    struct tm_renamer *renamer =
        tm_shows_source_names(&options->read, &options->printing) ? &(struct tm_renamer){.tree = trace->tree} : NULL;
    TM_EACH(struct tm_suspension, row, &result->suspensions->slow) {
        name_stack(trace, renamer, &row->where);
        TM_EACH(struct tm_activity, seen, &row->meanwhile)
            name_stack(trace, renamer, &seen->where);
    }
    struct tm_printing printing;
    if (!tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    tm_report_suspensions(printing.report, result->suspensions, trace->choice, trace->tree, options->view.rows);
    if (!has_suspensions || !has_handles)
        tm_report_say(printing.report, "The trace has no events about %s. To record them: %s",
                      has_suspensions ? "GC handles" : "suspensions", tm_trace_recording_command(trace, "suspensions"));
    return tm_call_end_report(call, &printing, error);
}

const struct tm_command tm_suspensions_command = {
    .name = "suspensions",
    .operands = "TRACE",
    .summary = "show slow suspensions, and what other threads did meanwhile",
    .example = "tracemill suspensions app.nettrace --min 2ms",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .lacks = TM_WITH_REQUESTS,
    .run = run,
};
