/* suspensions.c: the command to show slow suspensions, and what other threads did meanwhile. */
#include "topics/suspensions/suspensions.h"
#include "cli/call.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_view_options view;
    struct tm_suspensions_question details;
};

static const struct options defaults = {.view.rows = 40, .details.threshold = TM_DEFAULT_SLOW_SUSPENSION};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {.name = "min",
     .value = "TIME",
     .help = "list suspensions that took longer to take effect (1ms)",
     TM_SETS(length, struct options, details.threshold)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    struct tm_question question = {.view = options->view, .details = &options->details};
    return tm_call_ask(call, &tm_suspensions_topic, &question, &options->read, &options->printing, error);
}

const struct tm_command tm_suspensions_command = {
    .name = "suspensions",
    .operands = "TRACE",
    .summary = "show slow suspensions, and what other threads did meanwhile",
    .example = "tracemill suspensions app.nettrace --min 2ms",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .lacks = TM_WITH_REQUESTS,
    .run = run,
};
