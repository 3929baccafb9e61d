#include "cli/follow.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/time_units.h"
#include "normalize/pass.h"
#include "record/stop_signals.h"

enum { TICK_MS = 100, IDLE_MS = 300 };

struct following {
    struct tm_follower follower; /* first, so that its callback finds the rest */
    struct tm_call *call;
    const struct tm_read_options *read;
    struct tm_sink *sink;
    struct tm_gc_lines lines;
    struct tm_relay *relay;         /* NULL for standard input */
    struct tm_stop_signals signals; /* only for standard input, since a relay takes them itself */
    int64_t last_input, last_tick;
    bool warned;
    bool prints_collections;
    int64_t stop_after_pause;
    bool has_long_pause;
    struct tm_collection long_pause; /* the first collection that paused longer than that */
};

static void take_collection(struct tm_follower *follower, const struct tm_collection *row)
{
    struct following *following = (struct following *)follower;
    const struct tm_read_options *read = following->read;
    const struct tm_summary *summary = follower->summary;
    const struct tm_process *process = tm_summary_process(summary, row->process);
    bool alone = tm_session_stream(follower->session)->header.pid != TM_NO_ID; /* and not named until the end */
    if (!tm_gc_filter_takes(&read->gc_filter, row) ||
        (!alone && !tm_filters_take(&read->processes, process->pid, process->name)))
        return;
    if (following->stop_after_pause && row->pause > following->stop_after_pause && !following->has_long_pause) {
        following->has_long_pause = true;
        following->long_pause = *row;
    }
    if (!following->prints_collections)
        return;
    tm_gc_lines_add(&following->lines, summary, row);
    tm_sink_flush(following->sink);
}

/* False asks to stop. */
static bool tick(struct following *following, bool idle)
{
    struct tm_session *session = following->follower.session;
    if (session)
        tm_session_tick(session, idle);
    if (session && tm_session_stream(session)->events_lost && !following->warned && !following->call->quiet) {
        following->warned = true;
        tm_print_diagnostic(following->call->subject, "warning",
                            "reading has fallen behind, and the process is dropping events; ask for fewer, raise "
                            "--buffersize, or send the output somewhere faster");
    }
    return tm_sink_flush(following->sink) && !following->has_long_pause;
}

static size_t fill(struct tm_source *source, uint8_t *out, size_t room)
{
    struct following *following = source->state;
    int fd = following->relay ? tm_relay_stream(following->relay) : STDIN_FILENO;
    for (;;) {
        struct pollfd input = {.fd = fd, .events = POLLIN};
        int64_t now = tm_monotonic_now();
        if (now - following->last_tick >= TICK_MS * TM_MILLISECOND) {
            following->last_tick = now;
            /* Input that waits while the output is slow is no silence. */
            bool idle = now - following->last_input >= IDLE_MS * TM_MILLISECOND && poll(&input, 1, 0) == 0;
            bool goes_on = tick(following, idle);
            if (!goes_on && !following->relay)
                return 0;
            if (!goes_on)
                tm_relay_stop(following->relay);
        }
        if (!following->relay && tm_take_stop_signal(&following->signals))
            return 0;
        if (poll(&input, 1, TICK_MS) <= 0)
            continue;
        ssize_t got = read(fd, out, room);
        if (got < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        following->last_input = tm_monotonic_now();
        return got > 0 ? (size_t)got : 0;
    }
}

static struct tm_trace *read_live(struct following *following, struct tm_error *error)
{
    struct tm_call *call = following->call;
    if (!following->relay && !tm_catch_stop_signals(call->pool, &following->signals, error))
        return NULL;
    following->last_input = following->last_tick = tm_monotonic_now();
    struct tm_source *source = tm_source_create(call->pool, fill, following);
    struct tm_input *input = tm_input_of_source(call->pool, source, "-", error);
    const struct tm_recording *recording = input ? tm_only_recording(input, NULL, error) : NULL;
    return recording ? tm_trace_read(call->pool, input, recording, following->read, &call->notes, error) : NULL;
}

static void tell_of_long_pause(const struct following *following)
{
    struct tm_text text = {.pool = following->call->pool};
    if (following->has_long_pause) {
        tm_putf(&text, "collection %u at ", following->long_pause.number);
        tm_put_ms(&text, following->long_pause.start);
        tm_put(&text, " ms paused for ");
        tm_put_ms(&text, following->long_pause.pause);
        tm_put(&text, " ms, longer than ");
    } else {
        tm_put(&text, "no collection paused longer than ");
    }
    tm_put_ms(&text, following->stop_after_pause);
    tm_put(&text, " ms");
    tm_print_diagnostic(NULL, NULL, tm_text_string(&text));
}

static bool follow(struct tm_call *call, const struct tm_follow_options *options, struct tm_sink *sink,
                   struct tm_relay *relay, struct tm_error *error)
{
    bool events = options->events != NULL;
    struct following following = {.call = call,
                                  .read = options->read,
                                  .sink = sink,
                                  .relay = relay,
                                  .prints_collections = !events,
                                  .stop_after_pause = options->stop_after_pause};
    following.lines = (struct tm_gc_lines){.pool = call->pool,
                                           .out = tm_sink_text(following.sink),
                                           .format = tm_printed_format(options->printing),
                                           .width = tm_sink_width(following.sink)};
    options->read->session.follower = &following.follower;
    struct tm_event_printer *printer = NULL;
    if (events) {
        struct tm_event_list_options list = {.choice = *options->events,
                                             .sink = following.sink,
                                             .format = following.lines.format,
                                             .source_names = tm_shows_source_names(options->read, options->printing),
                                             .live = true};
        printer = tm_events_begin(call->pool, list, options->read);
    } else {
        tm_gc_lines_begin(&following.lines);
    }
    if (!events || options->stop_after_pause) {
        options->read->session.needs |= TM_NEED_COLLECTIONS;
        following.follower.take_collection = take_collection;
    }
    struct tm_trace *trace = read_live(&following, error);
    if (!trace || (printer && !tm_events_end(printer, trace, error)))
        return false;
    int64_t duration = relay ? tm_relay_elapsed(relay) : trace->summary->to;
    const char *summary = events ? tm_format(call->pool, "%lld events in %.1f s", (long long)trace->summary->events,
                                             (double)duration / 1e9)
                                 : tm_gc_lines_summary(&following.lines, duration);
    bool inline_summary = !events && following.lines.format == TM_TABLE_TEXT;
    if (inline_summary)
        tm_gc_lines_end(&following.lines, summary);
    if (!tm_sink_commit(following.sink, error))
        return false;
    if (!inline_summary && !call->quiet)
        tm_print_diagnostic(NULL, NULL, summary);
    if (options->stop_after_pause && !call->quiet)
        tell_of_long_pause(&following);
    return true;
}

bool tm_follow_process(struct tm_call *call, const struct tm_follow_options *options,
                       const struct tm_relay_options *recording, struct tm_error *error)
{
    struct tm_sink *sink = tm_call_open_text(call, options->printing, error);
    struct tm_relay *relay = sink ? tm_relay_start(call->pool, recording, error) : NULL;
    if (!relay)
        return false;
    signal(SIGPIPE, SIG_IGN); /* a reader that goes away must not cost the saved trace */
    bool followed = follow(call, options, sink, relay, error);
    return tm_relay_finish(relay, &call->notes, error) && followed;
}

bool tm_follow_input(struct tm_call *call, const struct tm_follow_options *options, struct tm_error *error)
{
    const char *path = call->operands.at[0];
    if (strcmp(path, "-") != 0)
        return tm_fail_usage(
            error, "--follow reads standard input; for a growing file, pipe `tail -c +1 -f %s` to it and name -", path);
    tm_call_about(call, path);
    struct tm_sink *sink = tm_call_open_text(call, options->printing, error);
    return sink && follow(call, options, sink, NULL, error);
}
