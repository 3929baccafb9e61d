/* timeline.c: the command to show what happened in each interval of a trace. */
#include "topics/timeline/timeline.h"

#include "cli/call.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_question question;
    struct tm_interval_options details;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {.name = "every",
     .value = "TIME",
     .help = "the length of an interval, as 500ms; by default a round one that gives up to 50 rows",
     TM_SETS(duration, struct options, details.every)},
    {TM_INCLUDES(tm_own_table, struct options, question.view)},
    {TM_INCLUDES(tm_stack_table, struct options, question.profile)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    struct tm_question *question = &options->question;
    question->details = &options->details;
    question->profile.shaping.source_names = options->read.naming.style == TM_STYLE_DEFAULT;
    question->view.for_text =
        !tm_prints_data(&options->printing) || tm_printed_format(&options->printing) == TM_TABLE_CSV;
    return tm_call_ask(call, &tm_timeline_topic, question, &options->read, &options->printing, error);
}

const struct tm_command tm_timeline_command = {
    .name = "timeline",
    .operands = "TRACE",
    .summary = "show what happened in each interval, and the function behind a spike",
    .example = "tracemill timeline app.nettrace --every 500ms --own Shop",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
