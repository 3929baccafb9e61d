/* top.c: the command to show the heaviest functions, types and stacks of a profile. */
#include "topics/functions/top.h"
#include "cli/inputs.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_input_options inputs;
    struct tm_view_options view;
    struct tm_top_question top;
};

static const struct options defaults = {.view.rows = 40};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_profile_name_table, struct options, profile)},
    {TM_INCLUDES(tm_input_table, struct options, inputs)},
    {TM_INCLUDES(tm_weight_table, struct options, profile)},
    {TM_INCLUDES(tm_stack_table, struct options, profile)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {TM_INCLUDES(tm_own_table, struct options, view)},
    {.name = "focus",
     .value = "TEXT",
     .help = "add the callers and callees of the frames whose name has this",
     TM_SETS(text, struct options, top.focus)},
    {.name = "type",
     .value = "TEXT",
     .help = "only the types whose name has this",
     TM_SETS(text, struct options, top.type)},
    {.name = "group",
     .value = "KIND",
     .help = "add functions up by",
     TM_SETS(choice, struct options, view.group),
     .choices = TM_CHOICES({"module", TM_BY_MODULE}, {"namespace", TM_BY_NAMESPACE})},
    {.name = "stacks", .help = "list the heaviest stacks", TM_SETS(flag, struct options, top.stacks)},
    {TM_INCLUDES(tm_gc_filter_table, struct options, read.gc_filter)},
    {TM_INCLUDES(tm_snapshot_table, struct options, profile)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    struct tm_question question = {.profile = options->profile, .view = options->view, .details = &options->top};
    return tm_call_ask_profile(call, &tm_top_topic, &question, &options->inputs, &options->read, &options->printing,
                               error);
}

const struct tm_command tm_top_command = {
    .name = "top",
    .operands = "TRACE...|DIR",
    .summary = "show the heaviest functions, types and stacks of a profile",
    .example = "tracemill top app.nettrace -p alloc --own Shop",
    .fewest = 1,
    .most = SIZE_MAX,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
