/* clocks.h: records what the kernel has counted of a process: its processor time and resident memory once a second, and
 * on request the clock of each thread, which needs no permission for perf events. */
#pragma once

#include "record/file/writer.h"

struct tm_clocks;

/* `pid` is as tracemill sees it. Time counts from this call. What cannot be read is left out of the trace. */
struct tm_clocks *tm_clocks_open(struct tm_pool *pool, uint64_t pid, struct tm_trace_writer *writer, bool of_threads);
/* Reads what is due at `now`, a reading of tm_monotonic_now. Returns the milliseconds until more is due. */
int tm_clocks_tick(struct tm_clocks *clocks, int64_t now);
/* Reads everything once more; later calls and ticks read nothing. The process may have exited, but must not have been
 * waited for. */
void tm_clocks_finish(struct tm_clocks *clocks);
