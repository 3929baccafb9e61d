/* estimate.h: the processor time behind the thread samples of a result. docs/profiles.md gives the rule.
 *
 * The sampler takes every thread, whether it runs or not. For example, a process has 2 processors and 5 threads, and is
 * sampled for 1 s. Four threads are in Parse, and one is in Monitor.Wait. Suspensions take no time to speak of.
 *
 *   1. The tally has 4 s for Parse and 1 s for Wait, which is the `wall` profile.
 *   2. judge.h finds that Wait is a wait, so it gets nothing, and that Parse is work.
 *   3. sharing.h divides each logged round. Four threads work on 2 processors, so each gets 0.5 ms of a 1 ms round.
 *   4. That ratio is applied to the site's whole total, since the log may have dropped rounds: Parse gets 2 s.
 *   5. If the trace has the process's own CPU counters, calibration.h holds the sum against them.
 *   6. A process that would exceed its processors times the span, here 2 s, is scaled down to that.
 *
 * Where the trace has the threads' own CPU clocks, clock_shares.h takes the place of steps 3 to 6. */
#pragma once

#include "profiles/cpu/clock_shares.h"

/* A time, and the same as a number of the sampler's intervals, so that both give the same picture. */
struct tm_cpu_amount {
    int64_t count, time;
};

/* Processor time that was measured, and that no sample shows. */
struct tm_unsampled {
    struct tm_process_id process;
    struct tm_thread_id thread; /* 0 if it is not known */
    int64_t start;
    struct tm_cpu_amount amount;
};

struct tm_cpu_estimate {
    struct tm_frame_rules rules;
    struct tm_judgement judgement;
    struct tm_cpu_amount *amounts;         /* by total of the tally; zero for a wait */
    TM_VEC(struct tm_unsampled) unsampled; /* each thread's in time order */
    struct tm_clock_shares clock_shares;   /* if the result has a clock log */
    enum tm_cpu_counters counters;
    bool is_crowded; /* other processes competed for the processors */
    int64_t period;
};

/* The context's cache keeps the last one. */
const struct tm_cpu_estimate *tm_estimate_cpu(const struct tm_profile_context *context,
                                              const struct tm_frame_rules *rules);
/* Of a total of thread samples. */
enum tm_verdict tm_verdict_of(const struct tm_cpu_estimate *estimate, const struct tm_total *total);
