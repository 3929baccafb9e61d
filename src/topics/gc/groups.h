/* groups.h: the pauses of many traces, by group and in all. Times are nanoseconds. */
#pragma once

#include "base/table.h"
#include "model/gc_table.h"

struct tm_pause_group {
    const char *name;
    int64_t traces, collections;
    int64_t covered;    /* the time of each trace, once for each process that collected in it */
    tm_figures figures; /* the pauses that are known */
    size_t last_trace;  /* so that the processes of one trace count it once */
    /* These are set by tm_pause_groups_finish. */
    struct tm_distribution pauses;
    double paused_percent; /* not-a-number if the time of a trace is unknown */
};

/* Start with {.names = tm_interner_make(pool)}. */
struct tm_pause_groups {
    struct tm_interner names;
    TM_VEC(struct tm_pause_group) groups;
    struct tm_pause_group all;
};

/* Adds the collections of one process. `trace` counts from 1, and never falls. `covered` may be TM_UNKNOWN. */
void tm_pause_groups_add(struct tm_pause_groups *sum, const char *group, size_t trace, int64_t covered,
                         const tm_collections *rows);
/* Also sorts the groups, by the time that they paused and the longest first. */
void tm_pause_groups_finish(struct tm_pause_groups *sum);
