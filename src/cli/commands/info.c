/* info.c: the command to show what a trace holds, and which profiles it can give. */
#include "topics/events/print_info.h"

#include "cli/call.h"
#include "topics/functions/print/modules.h"
#include "transform/roots.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    bool list_symbols;
};

static TM_TAKER(take_symbols)
{
    struct options *options = field;
    options->list_symbols = true;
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
    struct tm_profile_options wanted = {
        .name = options->profile.name, .by = TM_BY_NONE, .prefer_wall = !options->list_symbols};
    tm_plan_profile(call->pool, &wanted, &options->read);
    options->read.session.needs |=
        TM_NEED_COLLECTIONS | TM_NEED_LIVE_CHECK | TM_NEED_SNAPSHOTS | (options->list_symbols ? TM_NEED_LINES : 0U);
    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], &options->read, error);
    if (!trace)
        return false;
    tm_strings profiles = tm_trace_profiles(trace);
    struct tm_error no_default;
    const struct tm_profile *profile = tm_trace_profile(trace, &wanted, wanted.name ? error : &no_default);
    bool lacks_chosen_profile = wanted.name && !profile;
    struct tm_printing printing;
    if (lacks_chosen_profile || !tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    tm_report_info(printing.report, trace->choice, &profiles, profile, trace->collections);
    if (options->list_symbols)
        tm_report_modules(printing.report, profile);
    return tm_call_end_report(call, &printing, error);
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
