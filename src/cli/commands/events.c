/* events.c: the command to count events, or print them with their fields. */
#include "cli/call.h"
#include "cli/follow.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_event_choice choice;
    bool follow;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_follow_table, struct options, follow)},
    {TM_INCLUDES(tm_event_choice_table, struct options, choice)},
    {TM_INCLUDES(tm_naming_table, struct options, read), .with = TM_OPTION_NAMES("stacks")},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool list_events(struct tm_call *call, struct options *options, struct tm_error *error)
{
    struct tm_sink *sink = tm_call_open_text(call, &options->printing, error);
    if (!sink)
        return false;
    struct tm_event_list_options list = {.choice = options->choice,
                                         .sink = sink,
                                         .format = tm_printed_format(&options->printing),
                                         .source_names = tm_shows_source_names(&options->read, &options->printing)};
    struct tm_event_printer *printer = tm_events_begin(call->pool, list, &options->read);
    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], &options->read, error);
    return trace && tm_events_check_match(printer, trace, error) && tm_events_end(printer, trace, error) &&
           tm_sink_commit(sink, error);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (options->follow) {
        struct tm_follow_options follow = {
            .printing = &options->printing, .read = &options->read, .events = &options->choice};
        return tm_follow_input(call, &follow, error);
    }
    if (options->choice.matches.count)
        return list_events(call, options, error);
    return tm_call_ask(call, &tm_events_topic, &(struct tm_question){0}, &options->read, &options->printing, error);
}

const struct tm_command tm_events_command = {
    .name = "events",
    .operands = "TRACE",
    .summary = "count events, or print them with their fields",
    .example = "tracemill events app.nettrace --match 'Shop-Checkout/Request*' -f csv",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .lacks = TM_WITH_REQUESTS,
    .run = run,
};
