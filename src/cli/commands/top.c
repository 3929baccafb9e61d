/* top.c: the command to show the heaviest functions, types and stacks of a profile. */
#include "topics/functions/print/top.h"
#include "cli/inputs.h"
#include "topics/functions/print/top_groups.h"
#include "transform/roots.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_input_options inputs;
    struct tm_view_options view;
    struct tm_top_options top;
    const char *type;
};

static const struct options defaults = {.view.rows = 40, .profile.with_details = true};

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
     TM_SETS(text, struct options, type)},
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

/* The label that --by makes groups of, or NULL. Of several roots it is the innermost. */
static const char *group_label(const struct tm_input_options *inputs)
{
    if (inputs->labels.by.count)
        return TM_GROUP_LABEL;
    if (inputs->roots & TM_BY_REQUEST)
        return "request";
    if (inputs->roots & TM_BY_THREAD)
        return "thread";
    return inputs->roots & TM_BY_PROCESS ? "process" : NULL;
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (options->type && !options->profile.name)
        options->profile.name = "alloc";
    options->profile.shaping.source_names = tm_shows_source_names(&options->read, &options->printing);
    struct tm_profile *profile =
        tm_call_summed_profile(call, &options->inputs, &options->read, &options->profile, error);
    if (profile)
        tm_call_check_own(call, profile, options->view);
    struct tm_printing printing;
    if (!profile || !tm_call_begin_report(call, &options->printing, &printing, error) ||
        (options->type && !tm_keep_type(profile, options->type, error)))
        return false;
    struct tm_view view = tm_view_make(call->pool, profile, tm_printed_view(options->view, &options->printing));
    options->top.has_groups = options->inputs.labels.by.count > 0;
    if (!tm_report_top(printing.report, &view, options->top, error))
        return false;
    const char *label = group_label(&options->inputs);
    if (label) {
        tm_profile_groups groups = tm_split_profile(profile, label);
        tm_report_top_groups(printing.report, &view, &groups, options->top);
    }
    return tm_call_end_report(call, &printing, error);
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
