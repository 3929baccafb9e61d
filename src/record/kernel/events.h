/* events.h: the perf events that sample one process.
 *
 * The kernel lets a new thread inherit only events that are bound to a processor. So each thread that is there at the
 * start gets one for each processor, and later threads have theirs from their first instruction. */
#pragma once

#include "record/kernel/rings.h"
#include "unwind/unwinder.h"

#ifdef __aarch64__
#define TM_THIS_MACHINE TM_UNWIND_ARM64
#else
#define TM_THIS_MACHINE TM_UNWIND_X86_64
#endif

/* The most that this kernel lets this user ask for. False if that is nothing. */
bool tm_choose_sampling_event(uint32_t rate, struct perf_event_attr *event, struct tm_error *error);
/* Samples `pid` into `rings` until `pool` is destroyed. */
bool tm_attach_sampling_events(struct tm_pool *pool, const struct perf_event_attr *event, uint32_t pid,
                               const tm_ring_list *rings, struct tm_error *error);
