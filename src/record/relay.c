#include "record/relay.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "io/source.h"
#include "record/stop_signals.h"

/* After a signal that asks tracemill to go, the reader of its output gets this long to take more. */
#define LONGEST_STALL (3 * TM_SECOND)
enum { WAIT_MS = 100, BYTES_IN_MB = 1 << 20 };

/* The two threads share only a pair of sockets and `elapsed`. The reader asks to stop by shutting down its writing. */
struct tm_relay {
    struct tm_pool *pool; /* a root, for the thread */
    struct tm_relay_options options;
    struct tm_live_recorder *recorder;
    struct tm_stop_signals signals;
    struct tm_notes notes;
    struct tm_error error;
    struct tm_text backlog;
    size_t sent; /* of the backlog */
    int reading_end, writing_end;
    bool is_asked_to_stop, is_reader_gone, is_reader_left_behind;
    _Atomic int64_t elapsed;
    pthread_t thread;
    bool has_thread;
};

static void send_backlog(struct tm_relay *relay)
{
    struct tm_text *backlog = &relay->backlog;
    if (relay->sent < backlog->size && !relay->is_reader_gone) {
        ssize_t sent = send(relay->writing_end, backlog->data + relay->sent, backlog->size - relay->sent,
                            MSG_DONTWAIT | MSG_NOSIGNAL);
        relay->is_reader_gone = sent < 0 && errno != EAGAIN;
        relay->sent += sent > 0 ? (size_t)sent : 0;
    }
    if (relay->is_reader_gone)
        relay->sent = backlog->size;
    if (relay->sent && relay->sent >= backlog->size / 2) {
        backlog->size -= relay->sent;
        memmove(backlog->data, backlog->data + relay->sent, backlog->size);
        relay->sent = 0;
    }
}

/* A stream cannot be read across a gap, so the reader's copy ends here. */
static void limit_backlog(struct tm_relay *relay)
{
    uint32_t limit_mb = relay->options.plan.buffer_mb;
    if (relay->is_reader_left_behind || relay->backlog.size - relay->sent <= (uint64_t)limit_mb * BYTES_IN_MB)
        return;
    relay->is_reader_left_behind = true;
    tm_recorder_copy_to(relay->recorder, NULL);
    tm_warn(&relay->notes,
            "the lines end early, because they fell %u MB behind%s; ask for fewer events, raise --buffersize, or "
            "send the output somewhere faster",
            limit_mb, relay->options.path ? ", though the saved trace has everything" : "");
    if (!relay->options.path)
        tm_recorder_stop(relay->recorder);
}

static struct pollfd reader_events(const struct tm_relay *relay)
{
    short events = (short)((relay->is_asked_to_stop ? 0 : POLLRDHUP) | (relay->backlog.size ? POLLOUT : 0));
    return (struct pollfd){.fd = events ? relay->writing_end : -1, .events = events};
}

static void record(void *context)
{
    struct tm_relay *relay = context;
    for (bool goes_on = true; goes_on;) {
        struct pollfd others[] = {reader_events(relay), {.fd = relay->signals.fd, .events = POLLIN}};
        goes_on = tm_recorder_step(relay->recorder, others, TM_COUNT(others));
        if (others[0].revents & (POLLRDHUP | POLLHUP)) {
            relay->is_asked_to_stop = true;
            tm_recorder_stop(relay->recorder);
        }
        if (tm_take_stop_signal(&relay->signals))
            tm_recorder_interrupt(relay->recorder);
        send_backlog(relay);
        limit_backlog(relay);
        relay->elapsed = tm_recorder_state(relay->recorder).elapsed;
    }
    if (tm_recorder_finish(relay->recorder, &relay->error) &&
        tm_recorder_state(relay->recorder).ending == TM_ENDING_EXIT)
        tm_warn(&relay->notes, "the process has exited, so watching ends here");
}

/* The file is whole by now, so a signal may end tracemill, whose other thread can be stuck in writing its lines.
 * Ctrl-C is also a key of pagers, so the one that ended the recording does not. */
static void serve_reader(struct tm_relay *relay)
{
    bool must_go = relay->signals.last.ssi_signo && relay->signals.last.ssi_signo != SIGINT;
    int64_t last_writable = tm_monotonic_now();
    for (;;) {
        if (!relay->backlog.size)
            shutdown(relay->writing_end, SHUT_WR);
        struct pollfd polled[] = {{.fd = relay->writing_end, .events = relay->backlog.size ? POLLOUT : 0},
                                  {.fd = relay->signals.fd, .events = POLLIN}};
        poll(polled, TM_COUNT(polled), WAIT_MS);
        if (polled[0].revents & POLLHUP)
            return;
        send_backlog(relay);
        if (poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, 0) != 0)
            last_writable = tm_monotonic_now();
        if (tm_take_stop_signal(&relay->signals) || (must_go && tm_monotonic_now() - last_writable > LONGEST_STALL))
            tm_die_of_signal((int)relay->signals.last.ssi_signo);
    }
}

static void *run(void *context)
{
    struct tm_relay *relay = context;
    if (!tm_pool_shield(relay->pool, record, relay))
        tm_error_set(&relay->error, TM_ERROR_LIMIT, TM_NO_OFFSET, "the recorder ran out of memory");
    serve_reader(relay);
    return NULL;
}

static void join(struct tm_relay *relay)
{
    if (!relay->has_thread)
        return;
    shutdown(relay->reading_end, SHUT_RDWR);
    pthread_join(relay->thread, NULL);
    relay->has_thread = false;
}

static void release(void *resource)
{
    struct tm_relay *relay = resource;
    join(relay);
    tm_pool_destroy(relay->pool);
}

static void begin(void *context)
{
    struct tm_relay *relay = context;
    const struct tm_relay_options *options = &relay->options;
    struct tm_trace_file *file = NULL;
    if (options->path && !(file = tm_trace_file_open(relay->pool, options->path, options->size_limit, &relay->error)))
        return;
    relay->recorder = tm_recorder_create(relay->pool, file, &relay->notes);
    tm_recorder_copy_to(relay->recorder, &relay->backlog);
    if (tm_catch_stop_signals(relay->pool, &relay->signals, &relay->error) &&
        tm_recorder_start(relay->recorder, &options->plan, &relay->error))
        relay->error.kind = TM_ERROR_NONE; /* an older runtime refuses the first command that is tried */
}

static struct tm_relay *fail_to_start(int cause, struct tm_error *error)
{
    tm_error_set(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot start the recorder: %s", strerror(cause));
    return NULL;
}

struct tm_relay *tm_relay_start(struct tm_pool *pool, const struct tm_relay_options *options, struct tm_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_to_start(errno, error);
    tm_close_with(pool, ends[0]);
    tm_close_with(pool, ends[1]);
    struct tm_relay *relay = TM_NEW(pool, struct tm_relay);
    relay->options = *options;
    relay->reading_end = ends[0];
    relay->writing_end = ends[1];
    relay->pool = relay->notes.pool = relay->backlog.pool = tm_pool_create(SIZE_MAX);
    tm_pool_defer(pool, release, relay);
    if (!relay->pool || !tm_pool_shield(relay->pool, begin, relay))
        return fail_to_start(ENOMEM, error);
    if (relay->error.kind) {
        *error = relay->error;
        return NULL;
    }
    int cause = pthread_create(&relay->thread, NULL, run, relay);
    relay->has_thread = !cause;
    return cause ? fail_to_start(cause, error) : relay;
}

int tm_relay_stream(const struct tm_relay *relay)
{
    return relay->reading_end;
}

void tm_relay_stop(struct tm_relay *relay)
{
    shutdown(relay->reading_end, SHUT_WR);
}

int64_t tm_relay_elapsed(const struct tm_relay *relay)
{
    return relay->elapsed;
}

bool tm_relay_finish(struct tm_relay *relay, struct tm_notes *notes, struct tm_error *error)
{
    join(relay);
    TM_EACH(const char *, line, &relay->notes.lines)
        tm_warn(notes, "%s", *line);
    if (relay->error.kind)
        *error = relay->error;
    return !relay->error.kind;
}
