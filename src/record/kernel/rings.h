/* rings.h: the kernel's buffers of records, one for each processor, and a thread that keeps them from filling up.
 *
 * An ordinary user may lock about half a megabyte for each processor, which holds only 15 samples. So the thread moves
 * records to ordinary memory, without the unfilled parts of their stack copies. If that is full too, the kernel drops
 * samples and counts them. */
#pragma once

#include <linux/perf_event.h>

#include "base/vec.h"
#include "decode/perf/attribute.h"

struct tm_ring {
    uint32_t processor;
    int fd;                            /* for PERF_EVENT_IOC_SET_OUTPUT */
    struct perf_event_mmap_page *page; /* the records follow it */
    uint64_t head;                     /* the end of the records that are being moved */
};
typedef TM_VEC(struct tm_ring) tm_ring_list;

struct tm_rings;

/* perf_event_open(2): a descriptor, or -1 with errno set. */
int tm_open_perf_event(const struct perf_event_attr *event, uint32_t tid, int processor);
/* Puts the cause and the remedy of such an errno into `error`, and returns false. */
bool tm_fail_perf_event(int code, struct tm_error *error);

/* For records of `event`, whose samples must end in their stack copies. NULL on failure. */
struct tm_rings *tm_rings_open(struct tm_pool *pool, const struct perf_event_attr *event, struct tm_error *error);
/* In the order of their processors. */
const tm_ring_list *tm_rings_list(const struct tm_rings *rings);
/* The whole records that have come since the last call, and hold until the next. They are in time order only for each
 * processor. */
struct tm_span tm_rings_take(struct tm_rings *rings);
/* Whether the records that wait for tm_rings_take fill half of the memory that they may have. */
bool tm_rings_are_half_full(struct tm_rings *rings);
