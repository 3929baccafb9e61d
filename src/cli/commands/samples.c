/* samples.c: the command to show which thread samples count as work and which as waiting, and why. */
#include "cli/call.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_view_options view;
};

static const struct options defaults = {.view.rows = 20};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_stack_table, struct options, profile)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {TM_INCLUDES(tm_own_table, struct options, view)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    struct tm_question question = {.profile = options->profile,
                                   .view = tm_printed_view(options->view, &options->printing)};
    return tm_call_ask(call, &tm_samples_topic, &question, &options->read, &options->printing, error);
}

const struct tm_command tm_samples_command = {
    .name = "samples",
    .operands = "TRACE",
    .summary = "show which thread samples count as work and which as waiting, and why",
    .example = "tracemill samples app.nettrace",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
