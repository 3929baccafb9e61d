/* queue.h: puts the kernel's records in time order.
 *
 * perf copies the buffer of each processor in turn, and then marks the end of a round. No later record is older than
 * the newest one of the round before, so the queue holds two rounds at most. */
#pragma once

#include "base/time_queue.h"
#include "decode/perf/attribute.h"

/* Start with {.records = tm_time_queue_make(pool)}. */
struct tm_perf_queue {
    struct tm_time_queue records;
    uint64_t newest_of_last_round;
};

struct tm_perf_queued {
    uint64_t time;
    const struct tm_perf_attribute *attribute;
    struct tm_perf_record record;
};

/* Copies the record. One without a time stays behind all that came before it. */
void tm_perf_queue_add(struct tm_perf_queue *queue, const struct tm_perf_attribute *attribute,
                       const struct tm_perf_record *record);
/* This happens if a file has no rounds, or huge ones. The older half should then be taken. */
bool tm_perf_queue_is_full(const struct tm_perf_queue *queue);
/* Sorts, and returns how many of the first records no later one can precede. */
size_t tm_perf_queue_end_round(struct tm_perf_queue *queue);
/* The record's body holds until the queue changes. */
struct tm_perf_queued tm_perf_queue_at(const struct tm_perf_queue *queue, size_t index);
