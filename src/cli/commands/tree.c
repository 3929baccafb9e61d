/* tree.c: the command to show the call tree of a profile, or its inverse. */
#include "topics/functions/print/tree.h"
#include "cli/inputs.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_input_options inputs;
    bool callers;
    struct tm_given_percent min_percent;
};

static const struct options defaults = {.min_percent.value = 1};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_profile_name_table, struct options, profile)},
    {TM_INCLUDES(tm_input_table, struct options, inputs)},
    {TM_INCLUDES(tm_weight_table, struct options, profile)},
    {TM_INCLUDES(tm_stack_table, struct options, profile)},
    {.name = "callers",
     .help = "start at the leaves, and go up to their callers",
     TM_SETS(flag, struct options, callers)},
    {.name = "min-percent",
     .value = "PERCENT",
     .help = "leave out what weighs less (1)",
     TM_SETS(percent, struct options, min_percent)},
    {TM_INCLUDES(tm_gc_filter_table, struct options, read.gc_filter)},
    {TM_INCLUDES(tm_snapshot_table, struct options, profile)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    options->profile.shaping.source_names = tm_shows_source_names(&options->read, &options->printing);
    struct tm_profile *profile =
        tm_call_summed_profile(call, &options->inputs, &options->read, &options->profile, error);
    struct tm_printing printing;
    if (!profile || !tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    if (options->inputs.labels.by.count)
        tm_profile_root_groups(profile);
    tm_report_tree(printing.report, profile, options->callers, options->min_percent.value);
    return tm_call_end_report(call, &printing, error);
}

const struct tm_command tm_tree_command = {
    .name = "tree",
    .operands = "TRACE...|DIR",
    .summary = "show the call tree of a profile, or its inverse",
    .example = "tracemill tree app.nettrace --callers --min-percent 5",
    .fewest = 1,
    .most = SIZE_MAX,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
