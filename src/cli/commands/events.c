/* events.c: the command to count events, or print them with their fields. */
#include "cli/call.h"
#include "cli/event_counts.h"
#include "cli/event_printer.h"
#include "cli/event_trace.h"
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

enum { LONGEST_LIST = 1500 };

static bool fail_to_match(struct tm_call *call, struct options *options, const struct tm_summary *summary,
                          struct tm_error *error)
{
    struct tm_text providers = {.pool = call->pool};
    TM_EACH(const struct tm_event_count, count, &summary->counts)
        if (providers.size < LONGEST_LIST &&
            (count == summary->counts.at || strcmp(count[-1].provider, count->provider) != 0))
            tm_put_item(&providers, count->provider);
    return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "no event matches '%s'; leave out --match to see their names. Its providers are: %s",
                   options->choice.matches.at[0], providers.size ? tm_text_string(&providers) : "none");
}

static bool list_events(struct tm_call *call, struct options *options, struct tm_error *error)
{
    struct tm_sink *sink = tm_call_open_text(call, &options->printing, error);
    if (!sink)
        return false;
    struct tm_event_printer *printer =
        tm_events_begin(call->pool, &options->choice, &options->printing, &options->read, sink, false);
    struct tm_trace *trace = tm_read_event_trace(call, &options->read, error);
    if (!trace)
        return false;
    if (!tm_events_matched(printer))
        return fail_to_match(call, options, trace->summary, error);
    return tm_events_end(printer, trace, error) && tm_sink_commit(sink, error);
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
    return tm_count_events(call, &options->read, &options->printing, error);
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
