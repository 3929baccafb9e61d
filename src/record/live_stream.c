#include "record/live_stream.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"

#define MILLISECOND INT64_C(1000000)
enum { TICK_MS = 100, IDLE_MS = 300, LONGEST_RUNDOWN_SILENCE_MS = 30000 };

/* Whether to read on. */
static bool ask_to_stop(struct tm_live *live)
{
    bool first = !live->stopped;
    live->stopped = true;
    live->last_input = tm_monotonic_now();
    return first && live->stop && live->stop(live->context);
}

static bool keep_time(struct tm_live *live)
{
    int64_t now = tm_monotonic_now(), silence = now - live->last_input;
    bool wanted = !live->deadline || now < live->deadline;
    if (now - live->last_tick >= TICK_MS * MILLISECOND) {
        live->last_tick = now;
        /* Input that waits while the output is slow is no silence. */
        wanted &= live->tick(live->context,
                             silence >= IDLE_MS * MILLISECOND && poll(&(struct pollfd){live->fd, POLLIN}, 1, 0) == 0);
    }
    if (live->copy && !tm_sink_flush(live->copy))
        wanted = false;
    return live->stopped ? silence < LONGEST_RUNDOWN_SILENCE_MS * MILLISECOND : wanted || ask_to_stop(live);
}

static size_t fill(struct tm_source *source, uint8_t *out, size_t room)
{
    struct tm_live *live = source->state;
    while (keep_time(live)) {
        struct pollfd polled[] = {{live->signals, POLLIN}, {live->fd, POLLIN}};
        poll(polled, TM_COUNT(polled), TICK_MS);
        struct signalfd_siginfo caught;
        if (polled[0].revents && read(live->signals, &caught, sizeof caught) > 0 && !ask_to_stop(live))
            break;
        ssize_t got = polled[1].revents ? read(live->fd, out, room) : -1;
        if (got == 0 || (got < 0 && polled[1].revents && errno != EINTR && errno != EAGAIN))
            break;
        if (got < 0)
            continue;
        live->last_input = tm_monotonic_now();
        live->has_input = true;
        if (live->copy)
            tm_put_bytes(tm_sink_text(live->copy), out, (size_t)got);
        return (size_t)got;
    }
    return 0;
}

struct tm_source *tm_live_source(struct tm_pool *pool, struct tm_live *live, struct tm_error *error)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if ((live->signals = signalfd(-1, &signals, SFD_CLOEXEC)) < 0) {
        tm_error_set(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot wait for signals: %s", strerror(errno));
        return NULL;
    }
    tm_close_with(pool, live->signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    live->last_input = live->last_tick = tm_monotonic_now();
    return tm_source_create(pool, fill, live);
}
