/* growth.h: holds the samples of a replay against the sizes that the GC measured.
 *
 * A tick comes after a fixed number of bytes, so in a regular loop the same allocation sets off nearly all of them.
 * The samples then miss a leak, or make it many times too large. The heap's sizes show both. */
#pragma once

#include "model/gc_table.h"
#include "model/origin.h"

/* The sources of samples that the runtime's collections are replayed for: ticks, random samples and sampled objects. */
enum { TM_SAMPLE_SOURCES = TM_FROM_LIVE_OBJECT_SAMPLES - TM_FROM_LIVE_TICKS + 1 };

/* The bytes that the samples of each source stand for, without those that are known to be dead. */
struct tm_followed_bytes {
    int64_t of_source[TM_SAMPLE_SOURCES];
};

struct tm_replayed_collection {
    uint32_t number;
    struct tm_followed_bytes at_start, at_end;
};
typedef TM_VEC(struct tm_replayed_collection) tm_replayed_collections; /* in the order in which they ended */

struct tm_heap_growth {
    int64_t unsampled[TM_SAMPLE_SOURCES]; /* what the heap grew by, beyond what that source's samples stand for */
    int64_t time;                         /* of the last collection that was compared */
    int64_t young_survivors; /* no more bytes than this survived generation 0 in all; TM_UNKNOWN if sizes are missing */
};

/* `rows` and `replayed` are of one process. A collection that is not in both is left out. */
struct tm_heap_growth tm_heap_growth_of(struct tm_pool *pool, const tm_collections *rows,
                                        const tm_replayed_collections *replayed);
