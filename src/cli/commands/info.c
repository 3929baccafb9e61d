/* info.c: the command to show what a trace holds, and which profiles it can give. */
#include "cli/call.h"
#include "topics/events/print.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_info_question info;
};

static TM_TAKER(take_symbols)
{
    struct options *options = field;
    options->info.lists_modules = true;
    return !*text || tm_take_another(call, option, &options->read.symbol_paths, text, error);
}

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_profile_name_table, struct options, profile)},
    {.name = "symbols",
     .value = "[PATH]",
     .help = "list the modules that samples hit and their symbols; with PATH, look there too (repeatable)",
     .needs = TM_WITH_RECORDING,
     .take = take_symbols},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    struct tm_question question = {.profile = options->profile, .details = &options->info};
    return tm_call_ask(call, &tm_info_topic, &question, &options->read, &options->printing, error);
}

const struct tm_command tm_info_command = {
    .name = "info",
    .operands = "TRACE",
    .summary = "show what a trace holds, and which profiles it can give",
    .example = "tracemill info app.nettrace",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
