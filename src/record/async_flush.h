/* async_flush.h: makes the async profiler log the steps that its threads have gathered, which stopping a session does
 * not. */
#pragma once

#include "record/ipc.h"

/* Start with zeros. */
struct tm_async_flush {
    struct tm_tracing tracing;
    bool is_open;
    int sessions; /* that have ended */
    int64_t due;
};

/* Call it every few moments just before stopping a recording, until it gives true. That takes about 2 s, or no time if
 * the runtime refuses. */
bool tm_flush_async_profiler(struct tm_pool *pool, const char *socket, struct tm_async_flush *flush);
