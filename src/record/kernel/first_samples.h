/* first_samples.h: gives threads that run little their fair chance of a sample.
 *
 * The kernel counts a thread's period on each processor apart, from zero. A lightly loaded process on a large machine
 * would get next to no samples. So each thread that is there at the start gets one more event on each processor, which
 * fires once, at an arbitrary point of the first period. */
#pragma once

#include "base/table.h"
#include "record/kernel/rings.h"

struct tm_first_samples {
    struct tm_perf_attribute attribute;
    struct tm_table delays; /* by the event's id */
};

/* `event` is the one that samples `pid` all the time. The added events last as long as `events_pool`. Those that the
 * limits do not allow are left out. */
struct tm_first_samples tm_first_samples_attach(struct tm_pool *pool, const struct perf_event_attr *event,
                                                struct tm_pool *events_pool, uint32_t pid, const tm_ring_list *rings);
bool tm_is_first_sample(const struct tm_first_samples *first, uint64_t event_id);
/* False unless the sample counts. If its moment fell in the kernel, which may not be sampled, it came at a later one.
 */
bool tm_first_sample_parse(const struct tm_first_samples *first, struct tm_span body,
                           struct tm_perf_sample_record *sample);
