/* sizes.h: the sizes of a collection, from its statistics and histories. */
#pragma once

#include "event/clr_gc.h"
#include "model/gc_table.h"

struct tm_young_space {
    int64_t size;      /* of generation 0, with its free space */
    int64_t objects;   /* without it */
    int64_t free_list; /* the free space that can take new objects */
};

struct tm_gc_draft {
    struct tm_collection row;
    unsigned histories;
    bool is_concurrent; /* one that starts as a background collection may still run to its end in its first pause */
    struct tm_young_space young_before, young_after;
    int64_t large_before, large_after; /* bytes of objects in the large and pinned heaps */
    int64_t ticked;                    /* the bytes of its process's ticks or random samples until its start */
    int64_t sweep_start;               /* of a background collection: the end of its final pause, or TM_UNKNOWN */
};
typedef TM_VEC(struct tm_gc_draft) tm_gc_drafts;

struct tm_gc_draft tm_gc_draft_make(struct tm_process_id process, const struct tm_gc_start *start, int64_t time);
/* Whether it has its global history, and that of every heap. */
bool tm_gc_draft_has_histories(const struct tm_gc_draft *draft);
/* Takes a heap statistics or history event. False if it is too short. */
bool tm_gc_draft_take(struct tm_gc_draft *draft, const struct tm_event *event);
/* Takes such an event of a collection that runs inside the background one. What that promotes to generation 2 is among
 * the background one's survivors, and not in its sizes before. */
void tm_gc_draft_take_inner(struct tm_gc_draft *background, const struct tm_event *event);

/* Fills `allocated` in the rows, which must be sorted by start. They may be of several processes. */
void tm_gc_drafts_count_allocated(struct tm_pool *pool, tm_gc_drafts *drafts);
