/* rate.h: how many samples to take for each second that a thread runs.
 *
 * The kernel stops and starts a sampled thread's timer at each switch, and the sooner that timer is due, the more often
 * it must reprogram the hardware. In a process that switches often, this costs more than the samples themselves.
 * The rate holds for a whole recording, so that all of its samples weigh the same. */
#pragma once

#include "base/pool.h"

/* The defaults keep step with no timer. */
enum { TM_USUAL_SAMPLE_RATE = 199, TM_SPARING_SAMPLE_RATE = 99, TM_HIGHEST_SAMPLE_RATE = 10000 };

/* What the living threads of a process have done since they started. */
struct tm_switching {
    int64_t cpu; /* nanoseconds */
    int64_t switches;
};

/* Zeros if the kernel does not tell. */
struct tm_switching tm_read_switching(struct tm_pool *pool, uint32_t pid);
/* `duration` is that of the recording, or 0 if it is open. */
uint32_t tm_default_sample_rate(struct tm_switching so_far, int64_t duration);
