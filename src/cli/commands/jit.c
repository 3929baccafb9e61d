/* jit.c: the command to show the methods compiled, and the time that took. */
#include "topics/jit/print.h"

#include "cli/call.h"
#include "normalize/naming/stack_ends.h"
#include "transform/rename.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_view_options view;
};

static const struct options defaults = {.view.rows = 40};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static const char *how_to_record(const struct tm_trace *trace)
{
    switch (trace->summary->traits.recorder) {
    case TM_RECORDER_ETW:
        return "PerfView collect /ClrEvents:Default";
    case TM_RECORDER_COLLECT_LINUX:
        return "dotnet-trace collect-linux --providers Microsoft-Windows-DotNETRuntime:0x18:5, then start the program";
    default:
        return "dotnet-trace collect --providers Microsoft-Windows-DotNETRuntime:0x18:5 -- PROGRAM";
    }
}

static void keep_and_name_chosen(struct tm_trace *trace, struct tm_compilations *compilations, bool source_names)
{
    struct tm_renamer renamer = {.tree = trace->tree};
    size_t kept = 0;
    TM_EACH(struct tm_compilation, one, &compilations->all) {
        if (!tm_thread_is_chosen(&trace->session->choice, one->thread))
            continue;
        one->stack = tm_event_stack(trace->session, trace->namer, trace->tree, one->site);
        if (source_names)
            one->stack = tm_rename_stack(&renamer, one->stack);
        compilations->all.at[kept++] = *one;
    }
    compilations->all.count = kept;
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    struct tm_session_options *wanted = &options->read.session;
    wanted->needs |= TM_NEED_COMPILATIONS | TM_NEED_TOTALS | TM_NEED_COLLECTIONS;
    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], &options->read, error);
    if (!trace)
        return false;
    struct tm_compilations *compilations = trace->session->compilations;
    bool filtered = compilations->all.count || ((wanted->from.given || wanted->to.given) &&
                                                tm_session_count(trace->session, TM_EVENT_METHOD_LOAD));
    keep_and_name_chosen(trace, compilations, tm_shows_source_names(&options->read, &options->printing));
    if (!compilations->all.count && filtered)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "the filters leave no compilation; widen --process, --thread, --from or --to");
    if (!compilations->all.count)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no compilations. To record them: %s",
                       how_to_record(trace));
    if (!tm_session_count(trace->session, TM_EVENT_JIT_START))
        tm_warn(trace->notes, "has no JittingStarted events, so times are unknown. To record them: %s",
                how_to_record(trace));
    struct tm_printing printing;
    if (!tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    tm_report_jit(printing.report, compilations, trace->tree, options->view.rows);
    return tm_call_end_report(call, &printing, error);
}

const struct tm_command tm_jit_command = {
    .name = "jit",
    .operands = "TRACE",
    .summary = "show the methods compiled, and the time that took",
    .example = "tracemill jit app.nettrace -n 20",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
