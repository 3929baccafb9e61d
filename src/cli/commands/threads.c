/* threads.c: the command to show which threads are busy, with what, and whether the pool is starved. */
#include "cli/call.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_question question;
};

static const struct options defaults = {.question.view.rows = 40};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_stack_table, struct options, question.profile)},
    {TM_INCLUDES(tm_row_count_table, struct options, question.view)},
    {TM_INCLUDES(tm_own_table, struct options, question.view)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    options->question.view = tm_printed_view(options->question.view, &options->printing);
    return tm_call_ask(call, &tm_threads_topic, &options->question, &options->read, &options->printing, error);
}

const struct tm_command tm_threads_command = {
    .name = "threads",
    .operands = "TRACE",
    .summary = "show which threads are busy, with what, and whether the pool is starved",
    .example = "tracemill threads app.nettrace --own Shop",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
