/* jit.c: the command to show the methods compiled, and the time that took. */
#include "cli/call.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_view_options view;
};

static const struct options defaults = {.view.rows = 40};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    struct tm_question question = {.view = options->view};
    return tm_call_ask(call, &tm_jit_topic, &question, &options->read, &options->printing, error);
}

const struct tm_command tm_jit_command = {
    .name = "jit",
    .operands = "TRACE",
    .summary = "show the methods compiled, and the time that took",
    .example = "tracemill jit app.nettrace -n 20",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .lacks = TM_WITH_REQUESTS,
    .run = run,
};
