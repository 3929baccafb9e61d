/* queue.h: puts the kernel's records in time order.
 *
 * perf copies the buffer of each processor in turn, and then marks the end of a round. No later record is older than
 * the newest one of the round before, so the queue holds two rounds at most. */
#pragma once

#include "base/text.h"
#include "decode/perf/attribute.h"

struct tm_perf_queued {
    uint64_t time;
    const struct tm_perf_attribute *attribute;
    uint32_t at; /* of its body, in the queue's bytes */
    uint16_t size, misc;
    uint32_t type;
};

/* Start with {.pool = pool, .bytes.pool = pool, .spare.pool = pool}. */
struct tm_perf_queue {
    struct tm_pool *pool;
    TM_VEC(struct tm_perf_queued) records;
    struct tm_text bytes, spare;
    uint64_t newest, newest_of_last_round;
    bool is_unsorted;
};

/* Copies the record. One without a time stays behind all that came before it. */
void tm_perf_queue_add(struct tm_perf_queue *queue, const struct tm_perf_attribute *attribute,
                       const struct tm_perf_record *record);
/* This happens if a file has no rounds, or huge ones. The older half should then be taken. */
bool tm_perf_queue_is_full(const struct tm_perf_queue *queue);
void tm_perf_queue_sort(struct tm_perf_queue *queue);
/* Sorts, and returns how many of the first records no later one can precede. */
size_t tm_perf_queue_end_round(struct tm_perf_queue *queue);
/* It holds until the queue changes. */
struct tm_perf_record tm_perf_queue_record(const struct tm_perf_queue *queue, const struct tm_perf_queued *queued);
void tm_perf_queue_remove_first(struct tm_perf_queue *queue, size_t count);
