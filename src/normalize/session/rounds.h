/* rounds.h: what the runtime's sampler saw, round by round, and what the process said of its own CPU time.
 *
 * In a round the sampler suspends the runtime, samples every thread and lets them go. Totals cannot tell which threads
 * were at work together, or for how long one stayed in a call, and that is known only once stacks have names. So the
 * rounds are kept. Memory stays bounded: when the log is full, every other round is dropped. */
#pragma once

#include "base/ids.h"
#include "base/vec.h"

/* The interval at which the runtime's sampler usually aims. The one in a trace's header can be untrue. */
enum { TM_NOMINAL_INTERVAL = 1000000 };
/* A thread that only waits for a processor stops sooner than this. */
enum { TM_LONGEST_USUAL_SUSPENDING = 50000000 };

/* One thread in one round. */
struct tm_round_sample {
    struct tm_site_id site;
    bool managed;     /* the suspension caught it in managed code, or coming back from native code */
    bool was_managed; /* in the round before */
    bool same_stack;  /* as in the round before, address for address */
    bool arrived;     /* it had another stack in the round before */
};

/* Its five times make up the gap since the round before, in nanoseconds. */
struct tm_round {
    int64_t time;
    int64_t free;       /* every thread could run */
    int64_t suspending; /* the sampler was waiting for managed threads to stop */
    int64_t held;       /* the rest of such a wait, beyond TM_LONGEST_USUAL_SUSPENDING: one thread would not stop */
    int64_t suspended;  /* they stood still for the sampler, while native code ran on */
    int64_t paused;     /* they stood still for the GC */
    uint32_t first_sample, sample_count;
};

/* The CPU time of the whole process in a span of the trace. */
struct tm_cpu_reading {
    int64_t from, to, cpu;
};

/* Of one process. */
struct tm_round_log {
    TM_VEC(struct tm_round) rounds;
    TM_VEC(struct tm_round_sample) samples;
    struct tm_round_log *hold_ups;          /* the rounds with `held` time once more, lest they be dropped; or NULL */
    TM_VEC(struct tm_cpu_reading) readings; /* in time order */
    bool readings_are_shares;               /* they were given in percent of the processors */
    bool flags_managed_code;                /* some runtimes flag no sample as managed but the first of a thread */
    bool keeps_current;                     /* the round that began last */
    /* Private. */
    uint64_t offered;
    unsigned halvings;
};

typedef TM_VEC(struct tm_round_log) tm_round_logs; /* by process */

/* Starts a round. The samples that follow belong to it. */
void tm_round_log_begin(struct tm_round_log *log, struct tm_pool *pool, struct tm_round round);

/* Call it only if the log keeps the current round. */
static inline void tm_round_log_add(struct tm_round_log *log, struct tm_pool *pool, struct tm_round_sample sample)
{
    TM_PUSH(pool, &log->samples, sample);
    log->rounds.at[log->rounds.count - 1].sample_count++;
}

/* The part of the gap in which neither the GC nor a thread that would not stop kept the others still. */
static inline int64_t tm_round_unpaused(const struct tm_round *round)
{
    return round->free + round->suspending + round->suspended;
}

#define TM_EACH_ROUND_SAMPLE(sample, log, round) \
    for (const struct tm_round_sample *sample = (log)->samples.at + (round)->first_sample; \
         sample < (log)->samples.at + (round)->first_sample + (round)->sample_count; sample++)
