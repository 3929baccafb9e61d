/* gc_table.h: garbage collections. Times are nanoseconds; any figure may be TM_UNKNOWN. */
#pragma once

#include "model/summary.h"

enum { TM_GEN0, TM_GEN1, TM_GEN2, TM_LARGE_HEAP, TM_PINNED_HEAP, TM_GENERATIONS };
enum tm_gc_type { TM_GC_BLOCKING, TM_GC_BACKGROUND, TM_GC_FOREGROUND, TM_GC_TYPES };
enum { TM_GC_REASONS = 18 };

/* Sets of reasons, a bit for each. */
enum {
    TM_REASONS_INDUCED = 1 << 1 | 1 << 7 | 1 << 9 | 1 << 10 | 1 << 17,
    TM_REASONS_LOW_MEMORY = 1 << 2 | 1 << 9 | 1 << 11 | 1 << 13,
    TM_REASONS_SMALL = 1 << 0 | 1 << 5,
    TM_REASONS_LARGE = 1 << 4 | 1 << 6,
};

struct tm_collection {
    int64_t start; /* its start event */
    struct tm_process_id process;
    struct tm_route_id route; /* of the request that triggered it, if the pass tracked requests */
    uint32_t number, type, reason;
    bool by_pinned_heap;      /* its reason is of TM_REASONS_LARGE, and the heap that ran out was the pinned one */
    bool starts_no_gc_region; /* GC.TryStartNoGCRegion needed it, and the runtime calls that induced too */
    int64_t generation;
    int64_t pause_start, suspend, pause, final_pause, duration;
    int64_t later_pauses;   /* the part of `pause` that is not at its start: 0 unless it ran in the background */
    int64_t since_previous; /* from the end of the pause in which the collection before began */
    int64_t before[TM_GENERATIONS], after[TM_GENERATIONS], heap_before, heap_after;
    int64_t promoted, allocated, fragmentation, pinned_objects, handles, heap_count, gen0_budget, compacting;
    int64_t condemned; /* bytes of objects in the generations that it collected and counts survivors of */
    int64_t survived;  /* of those, by the per-heap histories. Unlike `promoted`, it has the pinned heap */
};

typedef TM_VEC(struct tm_collection) tm_collections;

/* Each set has a bit for each number; an empty one takes all. */
struct tm_gc_filter {
    unsigned generations, types, reasons;
    int64_t min_pause;
    bool of_chosen_requests; /* only those that were triggered by a request which --request chose */
};

static inline bool tm_gc_filter_is_set(const struct tm_gc_filter *filter)
{
    return filter->generations || filter->types || filter->reasons || filter->min_pause || filter->of_chosen_requests;
}

bool tm_gc_filter_takes(const struct tm_gc_filter *filter, const struct tm_collection *row);

struct tm_collections_by_process {
    TM_VEC(struct tm_process_id) processes; /* those that have rows, in the order of their first */
    tm_collections *rows;                   /* by process, for all of the summary's */
};
/* Copies the rows, and keeps their order within a process. */
struct tm_collections_by_process tm_split_collections(struct tm_pool *pool, const struct tm_summary *summary,
                                                      const tm_collections *rows);

/* The runtime's words. NULL for a number that has none. */
const char *tm_gc_type_name(uint32_t type);
const char *tm_gc_reason_name(uint32_t reason);

static inline bool tm_reason_in(uint32_t reason, uint32_t set)
{
    return reason < 32 && set >> reason & 1;
}

/* Whether the program asked for it, as with GC.Collect. */
static inline bool tm_collection_is_induced(const struct tm_collection *collection)
{
    return tm_reason_in(collection->reason, TM_REASONS_INDUCED) && !collection->starts_no_gc_region;
}

/* In percent, or not-a-number where unknown. */
double tm_collection_freed(const struct tm_collection *collection);
double tm_collection_survival(const struct tm_collection *collection);

struct tm_gc_pause {
    int64_t start, length;
};

/* A background collection pauses again. The table has no time for those pauses, so they are placed at its end. */
struct tm_gc_pauses {
    struct tm_gc_pause first, later;
};

/* The parts that lie between `from` and `to`. One that is outside, absent or unknown has no length. */
struct tm_gc_pauses tm_gc_pauses_within(const struct tm_collection *collection, int64_t from, int64_t to);
/* The sum of their lengths. */
int64_t tm_gc_paused_within(const struct tm_collection *collection, int64_t from, int64_t to);

struct tm_distribution {
    int64_t count, total, p50, p99, max;
};
typedef TM_VEC(int64_t) tm_figures;
/* Sorts them. */
struct tm_distribution tm_distribution_of(struct tm_pool *pool, tm_figures *figures);
/* Of the figure at `offset` in each row. By nearest rank. */
struct tm_distribution tm_collections_distribution(struct tm_pool *pool, const tm_collections *rows, size_t offset);
