/* replay.h: follows objects through collections. A collection costs only the generations that it condemns. */
#pragma once

#include "event/clr_heap.h"
#include "normalize/session/tally.h"

enum { TM_OLDEST = 2 }; /* the large and pinned heaps are collected with it */

enum tm_standing {
    /* No collection has reached it, or only a background one that ran while it was allocated: the ranges of such a
     * collection cover new garbage too. */
    TM_UNJUDGED,
    TM_SURVIVOR,
    TM_OVERWRITTEN, /* dead, although a range covers its address */
};

struct tm_tracked {
    int64_t time;
    uint64_t address;
    struct tm_tally_key key;
    enum tm_standing standing;
    int64_t count, bytes;
};
typedef TM_VEC(struct tm_tracked) tm_tracked_objects;

/* Start with {.pool = pool}. */
struct tm_replay {
    struct tm_pool *pool;
    tm_tracked_objects generations[TM_OLDEST + 1];
    tm_tracked_objects condemned;
    int64_t young_freed; /* when a background collection freed dead objects of generation 0 unreported, or 0 */
    void (*on_death)(void *context, const struct tm_tracked *object); /* may be NULL */
    void *context;
};

struct tm_sweep {
    unsigned generation;
    bool background;
    int64_t start;                             /* its start event */
    int64_t reported;                          /* when its ranges came. They say nothing of later objects */
    TM_VEC(struct tm_kept_range) kept;         /* in any order */
    TM_VEC(struct tm_generation_range) layout; /* afterwards; without it, each survivor goes up one generation */
};

/* The range that has the address, or NULL. The ranges must be sorted. */
static inline const struct tm_kept_range *tm_kept_at(const struct tm_sweep *sweep, uint64_t address)
{
    size_t count = TM_COUNT_UP_TO(&sweep->kept, address);
    const struct tm_kept_range *range = count ? &sweep->kept.at[count - 1] : NULL;
    return range && address - range->from < range->size ? range : NULL;
}

/* An object with TM_TALLY_LARGE starts in the oldest generation. */
void tm_replay_allocate(struct tm_replay *replay, struct tm_tracked object);
/* Gives the number of objects that it condemned. */
size_t tm_replay_collect(struct tm_replay *replay, struct tm_sweep *sweep);

/* Sets TM_OVERWRITTEN on dead objects whose place a newer one has taken. This is an estimate: for each sampled survivor
 * that lies among older samples, the nearest one that seems alive is taken for dead.
 * `young` is generation 0, whose dead objects were freed at the time `freed`. */
void tm_find_overwritten(struct tm_pool *pool, tm_tracked_objects *young, int64_t freed, const struct tm_sweep *sweep);
