/* clock_shares.h: divides the time of each thread's CPU clock among the sites at which that thread worked.
 *
 *   1. A reading's time goes to its working stays, in proportion. None gets more than its length.
 *   2. A clock is late by up to a tick of the kernel, so what is left goes to the reading before, as far as it fits.
 *   3. Work that is shorter than the sampler's interval is mostly missed, and now and then gets a whole interval. So
 *      what is still left goes to the readings in which the thread both worked and waited, as far as it fits.
 *   4. The rest is the thread's unsampled time.
 *   5. A sampler that waits for a processor often gets it when a thread makes a system call, and finds the
 *      thread there. So a sample of a short call counts for one interval only. What it got beyond that goes to all
 *      the thread's work of about that time. */
#pragma once

#include "profiles/cpu/judge.h"

/* What became of one reading. */
struct tm_reading_shares {
    double rate;      /* processor time for each nanosecond of a working stay */
    double unsampled; /* nanoseconds, between --from and --to */
};

struct tm_clock_shares {
    double *totals;                      /* nanoseconds, by total of the tally */
    struct tm_reading_shares **readings; /* by clock of the log, then by reading */
    uint32_t *clock_of_thread;           /* the index plus one, or 0 */
};

/* The result must have a clock log. The shares live in its pool. */
struct tm_clock_shares tm_share_clocks(const struct tm_result *result, const struct tm_judgement *judgement);
/* The processor time of a run in a thread's timeline, by the rates of the readings that it overlaps. */
double tm_clocked_time(const struct tm_result *result, const struct tm_clock_shares *shares, struct tm_thread_id thread,
                       const struct tm_run *run);
