/* stop_signals.h: SIGINT, SIGTERM, SIGHUP and SIGQUIT as input for an event loop. */
#pragma once

#include <sys/signalfd.h>

#include "base/pool.h"

struct tm_stop_signals {
    int fd;                       /* readable while a signal waits */
    struct signalfd_siginfo last; /* its number is 0 until one has come */
    int64_t last_counted, last_quiet;
};

/* They stay blocked from here on, in this thread and in those that it starts. SIGHUP is left out under nohup. */
bool tm_catch_stop_signals(struct tm_pool *pool, struct tm_stop_signals *signals, struct tm_error *error);
/* Takes the signal that waits, if any. False also for one that only repeats another within a moment: `timeout` sends
 * its signal twice, and a closing terminal sends several. Call it on each turn of the loop. */
bool tm_take_stop_signal(struct tm_stop_signals *signals);
/* From here on they end tracemill again, except within a moment of the last one that counted. */
void tm_release_stop_signals(struct tm_stop_signals *signals);
/* Ends tracemill by this signal, even if it is blocked or ignored. */
_Noreturn void tm_die_of_signal(int number);
