/* unsampled.h: writes the processor time that the kernel gave no samples of, so that it is not silently missing.
 *
 * An ordinary user gets no samples while a thread is in the kernel. /proc tells how long each thread was there, but not
 * for which caller, so that time becomes samples of the one frame `[kernel]`. Whatever else the process's CPU clock has
 * counted becomes `[unsampled]`: lost samples, and threads that ran for less than a period on a processor. */
#pragma once

#include <time.h>

#include "record/kernel/native_names.h"
#include "record/kernel/threads.h"

struct tm_unsampled {
    struct tm_sampled_threads *threads;
    struct tm_native_names *names;
    int64_t period;
    bool lacks_kernel;
    /* Private. */
    bool has_clock, has_named_rest;
    clockid_t clock;
    int64_t clock_at_start, kernel_at_start;
    int64_t written, written_of_kernel;
    int64_t last_update, next_update;
};

/* Set the public fields first. Call it as soon as all threads are sampled. */
void tm_unsampled_start(struct tm_unsampled *unsampled, int64_t now);
/* The process's processor time since the start, or 0 once it is gone. */
int64_t tm_unsampled_read_clock(const struct tm_unsampled *unsampled);
/* `sampled` is the time that the kernel's samples stand for, and must include all up to the reading `spent`.
 * Unless `is_last`, it works only a few times a second, and more rarely for many threads. */
void tm_unsampled_update(struct tm_unsampled *unsampled, int64_t spent, int64_t sampled, bool is_last);
