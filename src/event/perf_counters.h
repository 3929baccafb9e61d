/* perf_counters.h: what the names of perf's events mean, and how long a unit of their periods is. */
#pragma once

#include "base/vec.h"

enum tm_perf_meaning {
    TM_PERF_OTHER,
    TM_PERF_CLOCK, /* its periods are nanoseconds */
    TM_PERF_CYCLES,
    TM_PERF_SCHED_SWITCH, /* the tracepoint, which perf samples every time unless it is told otherwise */
    TM_PERF_SWITCH_COUNT, /* the software counter, which it samples by frequency */
};

/* A name such as `cpu_core/cycles/u` or `cpu-clock:ppp`, in its parts. */
struct tm_perf_event_name {
    const char *event, *unit; /* `unit` is the monitoring unit, or empty */
    enum tm_perf_meaning meaning;
    bool in_user, in_kernel;
};

struct tm_perf_event_name tm_perf_parse_event_name(struct tm_pool *pool, const char *name);
/* Whether adding the samples of both would count some processor time twice. */
bool tm_perf_events_overlap(const struct tm_perf_event_name *one, const struct tm_perf_event_name *other);

/* Each is the time between two samples of a thread, divided by the period of the later one. */
typedef TM_VEC(double) tm_perf_paces;
/* A thread that ran all the time between two samples shows the true pace, and one that slept shows any longer one. So
 * this gives the pace that many have in common, or 0 if there is none. It sorts `paces`. */
double tm_perf_common_pace(struct tm_pool *pool, tm_perf_paces *paces);
