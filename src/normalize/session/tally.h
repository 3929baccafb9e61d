/* tally.h: the totals of every candidate profile, before stacks have names. */
#pragma once

#include "base/ids.h"
#include "model/origin.h"
#include "model/profile.h"

/* The flags of a key. Their meaning depends on its origin. */
enum {
    TM_TALLY_EXTERNAL = 1,  /* a thread sample outside managed code */
    TM_TALLY_PAUSED = 2,    /* the part of a thread sample's time that was a collection's pause */
    TM_TALLY_HELD = 4,      /* the part in which one thread would not stop for the sampler; see tm_round */
    TM_TALLY_LARGE = 2,     /* an allocation on the large object heap */
    TM_TALLY_PINNED = 1,    /* an allocation on the pinned object heap */
    TM_TALLY_RETHROWN = 1,  /* a throw that the runtime flagged as a rethrow */
    TM_TALLY_AT_SWITCH = 1, /* time with the stack of a Linux context switch, not of a CPU sample */
    TM_TALLY_RECORDER = 1,  /* a CPU sample of one of the recorder's threads */
    TM_TALLY_SNAPSHOT_SHIFT = 2,
};

static inline enum tm_origin tm_live_origin(enum tm_origin allocated)
{
    return allocated - TM_FROM_TICKS + TM_FROM_LIVE_TICKS;
}

/* Keys are hashed and compared as whole bytes, so a new field divides the totals once tm_tally_add copies it. Leave no
 * padding between or after the fields. */
struct tm_tally_key {
    struct tm_site_id site;
    struct tm_thread_id thread;
    struct tm_route_id route;
    uint32_t leaf; /* from tm_tally_leaf, or 0 */
    uint16_t origin, flags;
};
_Static_assert(sizeof(struct tm_tally_key) == sizeof(struct tm_site_id) + sizeof(struct tm_thread_id) +
                                                  sizeof(struct tm_route_id) + sizeof(uint32_t) + 2 * sizeof(uint16_t),
               "a tally key has no padding: its size is the sum of its fields");

/* In the index of a route: it is a ticket, for a request whose route is not known yet. */
#define TM_ROUTE_IS_TICKET UINT32_C(0x80000000)

struct tm_total {
    struct tm_tally_key key;
    int64_t count, weight;
};

struct tm_addition {
    struct tm_tally_key key;
    int64_t start, count, weight;
};

struct tm_tally {
    struct tm_pool *pool;
    bool by_thread, timeline;
    bool names_threads; /* it keeps `naming_keys`; either of the two above implies this */
    struct tm_table totals;
    void (*hold)(void *holder, struct tm_addition addition); /* takes what has a ticket; see tickets.h */
    void *holder;
    struct tm_pending_addition {
        struct tm_tally_key key; /* of its total, so without the thread unless totals are by thread */
        struct tm_thread_id thread;
        int64_t start, count, weight;
    } pending[TM_TABLE_BATCH]; /* not yet in the totals and timelines */
    size_t pending_count;
    tm_ids last_totals;                      /* two guesses for each site */
    tm_timelines timelines;                  /* `sample` is an index in `totals` */
    tm_extents extents;                      /* likewise */
    TM_VEC(struct tm_tally_key) naming_keys; /* each thread's 1st, 2nd, 4th, 8th... event, to name it by */
    tm_ids seen;                             /* events, by thread */
    struct tm_recent_type {
        uint64_t id;
        struct tm_process_id process;
        uint32_t leaf;
    } recent_types[256];      /* a cache in front of leaf_keys */
    struct tm_table holdings; /* the leaves of the two origins that collect/lock_holders.h describes */
    struct tm_interner leaf_keys;
    tm_strings leaves; /* the frame that each adds to a stack */
};

void tm_tally_init(struct tm_tally *tally, struct tm_pool *pool, bool by_thread, bool timeline);
/* Fetches the site's last totals into the cache. */
void tm_tally_prefetch(const struct tm_tally *tally, struct tm_site_id site);
/* Private to tm_tally_add. */
void tm_tally_hold(struct tm_tally *tally, const struct tm_pending_addition *pending);
/* Call before reading the totals or the timelines. */
void tm_tally_flush(struct tm_tally *tally);

/* A time starts at `start`, and is in whole microseconds.
 *
 * Totals outgrow the processor's cache, so additions wait here and are made many at a time. This is inline, and copies
 * the key field by field, because a processor stalls when it reads in one piece what it has just written in several. */
__attribute__((always_inline)) static inline void tm_tally_add(struct tm_tally *tally, struct tm_tally_key key,
                                                               int64_t start, int64_t count, int64_t weight)
{
    _Static_assert(sizeof key == TM_TABLE_FAST_KEY_SIZE, "copy the new field here, and give tables the new size");
    struct tm_pending_addition *next = &tally->pending[tally->pending_count];
    next->key.site = key.site;
    next->key.thread.index = tally->by_thread ? key.thread.index : 0;
    next->key.route = key.route;
    next->key.leaf = key.leaf;
    next->key.origin = key.origin;
    next->key.flags = key.flags;
    next->thread = key.thread;
    next->start = start;
    next->count = count;
    next->weight = weight;
    if (key.route.index & TM_ROUTE_IS_TICKET)
        tm_tally_hold(tally, next);
    else if (++tally->pending_count == TM_COUNT(tally->pending))
        tm_tally_flush(tally);
}

/* A leaf such as `[blocked]`. `mark` is known by its address, and must last. */
uint32_t tm_tally_mark_leaf(struct tm_tally *tally, const char *mark);
/* The leaf for a type with this UTF-16 name. */
uint32_t tm_tally_type_leaf(struct tm_tally *tally, struct tm_span name);
/* Private to tm_tally_type_id_leaf. */
uint32_t tm_tally_find_type_id_leaf(struct tm_tally *tally, struct tm_process_id process, uint64_t id);

/* The leaf for a type that is known by its id. It reads `[type] ?` until tm_tally_name_type. */
static inline uint32_t tm_tally_type_id_leaf(struct tm_tally *tally, struct tm_process_id process, uint64_t id)
{
    struct tm_recent_type *recent =
        &tally->recent_types[(id * 0x9E3779B97F4A7C15U >> 32) % TM_COUNT(tally->recent_types)];
    if (!recent->leaf || recent->id != id || recent->process.index != process.index)
        *recent = (struct tm_recent_type){
            .id = id, .process = process, .leaf = tm_tally_find_type_id_leaf(tally, process, id)};
    return recent->leaf;
}

void tm_tally_name_type(struct tm_tally *tally, uint32_t leaf, struct tm_span name);
/* False unless the leaf came from tm_tally_type_id_leaf. */
bool tm_tally_type_id_of(const struct tm_tally *tally, uint32_t leaf, struct tm_process_id *process, uint64_t *id);
