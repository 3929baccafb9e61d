#include "record/stop_signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "io/source.h"

#define A_MOMENT TM_SECOND
enum { STATUS_OF_SIGNALS = 128 };

static _Atomic int64_t harmless_until;

static sigset_t stop_signal_set(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGQUIT);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&set, SIGHUP);
    return set;
}

bool tm_catch_stop_signals(struct tm_pool *pool, struct tm_stop_signals *signals, struct tm_error *error)
{
    sigset_t set = stop_signal_set();
    *signals = (struct tm_stop_signals){.fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (signals->fd < 0)
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot wait for signals: %s", strerror(errno));
    tm_close_with(pool, signals->fd);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    return true;
}

bool tm_take_stop_signal(struct tm_stop_signals *signals)
{
    int64_t now = tm_monotonic_now();
    if (read(signals->fd, &signals->last, sizeof signals->last) <= 0) {
        signals->last_quiet = now;
        return false;
    }
    /* A signal has no time, and may have waited while tracemill was busy. It came after the last call that found none.
     */
    if (signals->last_counted && signals->last_quiet - signals->last_counted < A_MOMENT)
        return false;
    signals->last_counted = now;
    return true;
}

static void die_unless_repeated(int number)
{
    if (tm_monotonic_now() >= atomic_load(&harmless_until))
        tm_die_of_signal(number);
}

void tm_release_stop_signals(struct tm_stop_signals *signals)
{
    /* One that still waits was meant for the work that is over. */
    tm_take_stop_signal(signals);
    atomic_store(&harmless_until, signals->last_counted ? signals->last_counted + A_MOMENT : 0);
    sigset_t set = stop_signal_set();
    struct sigaction action = {.sa_handler = die_unless_repeated, .sa_flags = SA_RESTART};
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&set, number) == 1)
            sigaction(number, &action, NULL);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

void tm_die_of_signal(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    _exit(STATUS_OF_SIGNALS + number);
}
