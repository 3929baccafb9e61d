/* gc.h: statistics of garbage collections. Times are nanoseconds, and any figure may be TM_UNKNOWN. */
#pragma once

#include "base/table.h"
#include "model/gc_table.h"

/* "name (pid)". */
const char *tm_gc_process_title(struct tm_pool *pool, const struct tm_process *process);
/* The largest size before or after a collection, or TM_UNKNOWN. */
int64_t tm_gc_peak_heap(const tm_collections *rows);

/* What a filter could choose among some collections. The lists are text for a message. */
struct tm_gc_variety {
    const char *generations, *types, *reasons;
    int64_t longest_pause;
};

struct tm_gc_variety tm_gc_variety_of(struct tm_pool *pool, const tm_collections *rows);

/* The collections that share a generation, a type or a reason. */
struct tm_gc_group {
    int64_t key, count, pause, longest_pause;
};

struct tm_gc_statistics {
    const struct tm_process *process;
    size_t count, count_unfiltered;
    struct tm_distribution suspensions, pauses;
    struct tm_distribution between; /* from the pause of each chosen collection to that of the next chosen one */
    double paused_percent;          /* of the time covered, or not-a-number */
    int64_t allocation_rate;        /* in bytes a second, whatever the filters chose */
    int64_t peak_heap;
    struct tm_table by_generation, by_type, by_reason; /* of tm_gc_group, sorted by key */
};

/* `all` holds the rows of one process. `chosen` is what the filters left of them, and must not be empty. */
struct tm_gc_statistics tm_gc_statistics_of(struct tm_pool *pool, const struct tm_summary *summary,
                                            const tm_collections *all, const tm_collections *chosen);

struct tm_gc_moment {
    tm_collections running;
    tm_collections nearest; /* if none is running: the one before and the one after */
};

struct tm_gc_moment tm_gc_at(struct tm_pool *pool, const tm_collections *rows, int64_t time);
