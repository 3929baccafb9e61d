/* requests.c: the command to show what each route cost, and the slowest single requests. */
#include "topics/requests/requests.h"

#include "cli/call.h"

enum { USUAL_ROUTES = 40 };

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_question question;
    struct tm_request_options details;
};

static const struct options defaults = {.details.slowest = TM_USUAL_SLOWEST};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {.name = "number",
     .letter = 'n',
     .value = "N",
     .help = "the routes to show; by default 40 as text, and all as JSON",
     TM_SETS(count, struct options, question.view.rows)},
    {.name = "slowest",
     .value = "N",
     .help = "the single requests to show, up to 100; by default 10",
     TM_SETS(count, struct options, details.slowest)},
    {.name = "calls",
     .help = "list every call of those routes; in CSV and JSON Lines, a row is then a call",
     TM_SETS(flag, struct options, details.lists_all_calls)},
    {TM_INCLUDES(tm_stack_table, struct options, question.profile)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

/* A report in a file, or in Markdown, is passed on. JSON is for programs, which need the paths. */
static bool shows_paths(const struct options *options)
{
    const char *file = options->printing.path;
    bool is_passed_on = (file && strcmp(file, "-") != 0) || tm_printed_format(&options->printing) == TM_TABLE_MARKDOWN;
    return options->read.session.keeps_paths || tm_prints_data(&options->printing) || !is_passed_on;
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (options->details.slowest > TM_SLOWEST_KEPT)
        return tm_fail_usage(error, "--slowest takes at most %d; to see others, choose them with --request or --from",
                             TM_SLOWEST_KEPT);
    if (!options->question.view.rows)
        options->question.view.rows = tm_prints_data(&options->printing) ? UINT32_MAX : USUAL_ROUTES;
    options->details.shows_paths = shows_paths(options);
    options->question.details = &options->details;
    options->question.profile.shaping.source_names = true;
    return tm_call_ask(call, &tm_requests_topic, &options->question, &options->read, &options->printing, error);
}

const struct tm_command tm_requests_command = {
    .name = "requests",
    .operands = "TRACE",
    .summary = "show what each route cost, and the slowest single requests",
    .example = "tracemill requests app.nettrace --request '*/checkout/*'",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .lacks = TM_WITH_FRAMES,
    .run = run,
};
