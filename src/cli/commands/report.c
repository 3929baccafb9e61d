/* report.c: the command to print the top functions by wall time, as dotnet-trace does. */
#include <strings.h>

#include "cli/inputs.h"
#include "topics/functions/top.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_view_options view;
    struct tm_top_n_question top;
};

static const struct options defaults = {.view.rows = 5};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_stack_table, struct options, profile)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {.name = "inclusive", .help = "rank by time with callees", TM_SETS(truth, struct options, top.inclusive)},
    {.name = "verbose", .letter = 'v', .help = "print long names whole", TM_SETS(truth, struct options, top.verbose)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (strcasecmp(call->operands.at[1], "topN") != 0)
        return tm_fail_usage(error, "there is no report '%s'; the one report is topN", call->operands.at[1]);
    call->operands.count = 1; /* the report's name is no input */
    /* Scripts read this report as they read dotnet-trace's. */
    if (options->read.naming.style == TM_STYLE_DEFAULT)
        options->read.naming.style = TM_STYLE_FULL;
    struct tm_question question = {.profile = options->profile, .view = options->view, .details = &options->top};
    return tm_call_ask_profile(call, &tm_top_n_topic, &question, NULL, &options->read, &options->printing, error);
}

const struct tm_command tm_report_command = {
    .name = "report",
    .operands = "TRACE topN",
    .summary = "print the top functions by wall time, as dotnet-trace does",
    .example = "tracemill report app.nettrace topN -n 10 --inclusive",
    .fewest = 2,
    .most = 2,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .lacks = TM_WITH_ESTIMATE,
    .run = run,
};
