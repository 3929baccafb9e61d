/* lines.c: the command to show the weight of each source line of a function. */
#include "topics/functions/lines.h"
#include "cli/inputs.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_lines_question lines;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_profile_table, struct options, profile)},
    {TM_INCLUDES(tm_snapshot_table, struct options, profile)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {.name = "focus",
     .value = "TEXT",
     .help = "the functions whose name has this",
     TM_SETS(text, struct options, lines.focus)},
    {.name = "source",
     .value = "DIR",
     .help = "show the source files, found by the ends of their recorded paths under this folder",
     TM_SETS(text, struct options, lines.source)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (!options->lines.focus)
        return tm_fail_usage(error, "lines needs the function to show: --focus FUNCTION");
    options->lines.encoding = options->read.encoding;
    options->lines.addresses = options->read.naming.addresses;
    struct tm_question question = {.profile = options->profile, .details = &options->lines};
    return tm_call_ask_profile(call, &tm_lines_topic, &question, NULL, &options->read, &options->printing, error);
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
