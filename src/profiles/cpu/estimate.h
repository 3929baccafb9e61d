/* estimate.h: the processor time behind the thread samples of a result. docs/profiles.md gives the rule. */
#pragma once

#include "profiles/cpu/judge.h"

/* A time, and the same as a number of the sampler's intervals, so that both give the same picture. */
struct tm_cpu_amount {
    int64_t count, time;
};

struct tm_cpu_estimate {
    struct tm_frame_rules rules;
    struct tm_judgement judgement;
    struct tm_cpu_amount *amounts;   /* by total of the tally; zero for a wait */
    struct tm_cpu_amount *unsampled; /* by process: what its counters measured beyond those */
    enum tm_cpu_counters counters;
    bool is_crowded; /* other processes competed for the processors */
    int64_t period;
};

/* The context's cache keeps the last one. */
const struct tm_cpu_estimate *tm_estimate_cpu(const struct tm_profile_context *context,
                                              const struct tm_frame_rules *rules);
/* Of a total of thread samples. */
enum tm_verdict tm_verdict_of(const struct tm_cpu_estimate *estimate, const struct tm_total *total);
