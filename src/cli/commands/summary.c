/* summary.c: the command to say what is wrong in a trace, and what to do about it. */
#include "topics/summary/summary.h"
#include "cli/call.h"
#include "cli/command_line.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_own_prefix_table, struct options, read.own)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

/* A symbol server's address may hold a password. */
static bool is_worth_repeating(const struct tm_given_option *given)
{
    const char *name = given->row.name;
    if (strcmp(name, "symbols") == 0)
        return !strstr(given->text, "://");
    return given->row.is_filter || strcmp(name, "member") == 0 || strcmp(name, "encoding") == 0 ||
           strcmp(name, "own") == 0 || strcmp(name, "route-by") == 0;
}

static tm_option_list options_of(const struct tm_call *call, const char *name)
{
    for (const struct tm_command *const *command = call->commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return tm_command_options(call->pool, *command);
    return (tm_option_list){0};
}

static tm_strings options_for(void *context, const char *command)
{
    const struct tm_call *call = context;
    tm_option_list taken = options_of(call, command);
    tm_strings words = {0};
    TM_EACH(const struct tm_given_option, given, &call->given) {
        TM_EACH(const struct tm_option, option, &taken) {
            if (strcmp(option->name, given->row.name) == 0 && is_worth_repeating(given)) {
                TM_PUSH(call->pool, &words, tm_format(call->pool, "--%s", option->name));
                TM_PUSH(call->pool, &words, given->text);
            }
        }
    }
    return words;
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    struct tm_summary_question details = {.options_for = options_for, .context = call};
    struct tm_question question = {.details = &details};
    return tm_call_ask(call, &tm_summary_topic, &question, &options->read, &options->printing, error);
}

const struct tm_command tm_summary_command = {
    .name = "summary",
    .operands = "TRACE",
    .summary = "say what is wrong, and what to do; `tracemill TRACE` does the same",
    .example = "tracemill summary app.nettrace -f markdown",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
