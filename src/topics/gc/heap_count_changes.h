/* heap_count_changes.h: when a process's collector changed its number of heaps, and why. */
#pragma once

#include "model/gc_table.h"
#include "model/heap_decisions.h"

struct tm_heap_count_change {
    int64_t start;   /* of the first collection with the new count */
    uint32_t number; /* of that collection */
    int64_t from, to;
    const struct tm_heap_decision *decision; /* NULL if the trace does not have it */
};

typedef TM_VEC(struct tm_heap_count_change) tm_heap_count_changes;

/* The result is indexed by process. The changes are those that the collections show, since the collector gives up some
 * of its decisions. */
const tm_heap_count_changes *tm_find_heap_count_changes(struct tm_pool *pool, const struct tm_summary *summary,
                                                        const struct tm_collections_by_process *collections,
                                                        const tm_heap_decisions *decisions);
