/* lines.c: the command to show the weight of each source line of a function. */
#include "topics/functions/print/lines.h"

#include "cli/call.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    const char *focus, *source;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_profile_table, struct options, profile)},
    {TM_INCLUDES(tm_snapshot_table, struct options, profile)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {.name = "focus",
     .value = "TEXT",
     .help = "the functions whose name has this",
     TM_SETS(text, struct options, focus)},
    {.name = "source",
     .value = "DIR",
     .help = "show the source files, found by the ends of their recorded paths under this folder",
     TM_SETS(text, struct options, source)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (!options->focus)
        return tm_fail_usage(error, "lines needs the function to show: --focus FUNCTION");
    options->read.session.needs |= TM_NEED_LINES;
    options->profile.shaping.source_names = tm_shows_source_names(&options->read, &options->printing);
    tm_plan_profile(call->pool, &options->profile, &options->read);
    const struct tm_profile *profile =
        tm_call_profile(call, call->pool, call->operands.at[0], &options->read, &options->profile, error);
    struct tm_lines_options shown = {.focus = options->focus,
                                     .source = options->source,
                                     .encoding = options->read.encoding,
                                     .addresses = options->read.naming.addresses};
    struct tm_printing printing;
    return profile && tm_call_begin_report(call, &options->printing, &printing, error) &&
           tm_report_lines(printing.report, profile, shown, &call->notes, error) &&
           tm_call_end_report(call, &printing, error);
}

const struct tm_command tm_lines_command = {
    .name = "lines",
    .operands = "TRACE --focus FUNCTION",
    .summary = "show the weight of each source line of a function",
    .example = "tracemill lines app.nettrace --focus Checkout --symbols bin/Release --source src",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .lacks = TM_WITH_ROOTS,
    .run = run,
};
