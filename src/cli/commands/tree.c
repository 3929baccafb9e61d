/* tree.c: the command to show the call tree of a profile, or its inverse. */
#include "cli/inputs.h"
#include "topics/functions/call_tree.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_input_options inputs;
    struct tm_view_options view;
    bool callers;
    struct tm_given_percent min_percent;
};

static const struct options defaults = {.min_percent.value = TM_DEFAULT_MIN_PERCENT};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_profile_name_table, struct options, profile)},
    {TM_INCLUDES(tm_input_table, struct options, inputs)},
    {TM_INCLUDES(tm_weight_table, struct options, profile)},
    {TM_INCLUDES(tm_stack_table, struct options, profile)},
    {TM_INCLUDES(tm_own_table, struct options, view)},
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
    struct tm_tree_question tree = {.callers = options->callers, .min_percent = options->min_percent.value};
    struct tm_question question = {.profile = options->profile, .view = options->view, .details = &tree};
    return tm_call_ask_profile(call, &tm_tree_topic, &question, &options->inputs, &options->read, &options->printing,
                               error);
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
