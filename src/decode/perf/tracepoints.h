/* tracepoints.h: the layouts of the kernel's tracepoints, from the copies of their `format` files that perf keeps. */
#pragma once

#include "base/table.h"
#include "base/text.h"

struct tm_perf_tracepoint;

struct tm_table tm_perf_tracepoints_make(struct tm_pool *pool);
/* Adds those that perf's tracing data describes. Nothing of `data` is kept. */
void tm_perf_tracepoints_add(struct tm_table *tracepoints, struct tm_span data);
/* `id` is the event's config. NULL if it was not described. */
const struct tm_perf_tracepoint *tm_perf_tracepoint_find(const struct tm_table *tracepoints, uint64_t id);

/* Appends a sample's fields as `name=value`, with spaces between them. */
void tm_perf_tracepoint_put(struct tm_text *out, const struct tm_perf_tracepoint *tracepoint, struct tm_span raw);
/* The thread that comes in. False unless the tracepoint is sched_switch. */
bool tm_perf_tracepoint_next_thread(const struct tm_perf_tracepoint *tracepoint, struct tm_span raw, uint32_t *tid);
