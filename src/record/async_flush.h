/* async_flush.h: makes the async profiler log the steps that its threads have gathered, which stopping a session does
 * not. */
#pragma once

#include "record/ipc.h"

/* Call it just before stopping `tracing`. It takes about 2 s, and does nothing if the runtime refuses. */
void tm_flush_async_profiler(struct tm_pool *pool, const struct tm_tracing *tracing, const char *provider);
