/* summary.c: the command to say what is wrong in a trace or a batch's folder, and what to do about it. */
#include "topics/summary/summary.h"
#include "base/escape.h"
#include "cli/command_line.h"
#include "cli/inputs.h"
#include "fleet/store/results.h"
#include "fleet/survey/report.h"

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

/* The commands that make a batch of the operands and summarize it. */
static const char *batch_advice(const struct tm_call *call)
{
    enum { LONGEST_OPERANDS = 160 }; /* a message has limited room */
    struct tm_text operands = {.pool = call->pool};
    bool are_batches = true;
    TM_EACH(const char *const, path, &call->operands) {
        are_batches &= tm_is_batch_folder(call->pool, *path);
        tm_put_char(&operands, ' ');
        tm_put_shell_path(&operands, *path);
    }
    return tm_format(call->pool, "`tracemill %s%s -o results`, and then `tracemill results`",
                     are_batches ? "gather" : "batch",
                     operands.size <= LONGEST_OPERANDS ? tm_text_string(&operands) : " INPUTS...");
}

static bool is_for_one_trace(const struct tm_given_option *given)
{
    const char *name = given->row.name;
    return (given->needs && strcmp(name, "own") != 0) || strcmp(name, "encoding") == 0;
}

static bool check_folder(struct tm_call *call, const char *folder, struct tm_error *error)
{
    if (!tm_check_not_perf_folder(call->pool, folder, error))
        return false;
    if (!tm_is_batch_folder(call->pool, folder))
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                       "is a folder that no batch wrote; name one trace in it, or run %s", batch_advice(call));
    TM_EACH(const struct tm_given_option, given, &call->given)
        if (is_for_one_trace(given))
            return tm_fail_usage(error, "--%s cannot act on the summary of a folder; leave it out, or name one trace",
                                 given->row.name);
    return true;
}

static bool summarize_folder(struct tm_call *call, const struct options *options, struct tm_error *error)
{
    const char *folder = call->operands.at[0];
    struct tm_printing printing;
    tm_call_about(call, folder);
    if (!check_folder(call, folder, error) || !tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    const struct tm_survey *survey =
        tm_survey_folder(call->pool, folder, folder, options->read.own, &call->notes, error);
    if (!survey)
        return false;
    if (options->read.strict && (survey->with_loss || survey->failed))
        return tm_fail(error, TM_ERROR_DAMAGED, TM_NO_OFFSET,
                       "%zu of its traces failed, were cut or lost events; without --strict the summary counts them",
                       survey->with_loss + survey->failed);
    tm_report_survey(printing.report, survey);
    return tm_call_end_report(call, &printing, error);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (call->operands.count > 1)
        return tm_fail_usage(error, "summary takes one trace or one batch's folder; for several, run %s",
                             batch_advice(call));
    if (tm_has_folder(&call->operands))
        return summarize_folder(call, options, error);
    struct tm_summary_question details = {.options_for = options_for, .context = call};
    struct tm_question question = {.details = &details};
    return tm_call_ask(call, &tm_summary_topic, &question, &options->read, &options->printing, error);
}

const struct tm_command tm_summary_command = {
    .name = "summary",
    .operands = "TRACE|DIR",
    .summary = "say what is wrong, and what to do; `tracemill TRACE` does the same",
    .example = "tracemill summary app.nettrace -f markdown",
    .fewest = 1,
    .most = SIZE_MAX,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
