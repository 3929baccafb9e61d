/* live_stream.h: a stream that is still being written, with a clock and Ctrl-C. */
#pragma once

#include "io/sink.h"
#include "io/source.h"

struct tm_live {
    int fd;
    int64_t deadline;     /* by tm_monotonic_now, or 0 */
    struct tm_sink *copy; /* gets every byte, or NULL */
    void *context;
    /* Several times a second. `idle` says that nothing has come for 300 ms. False asks to stop. */
    bool (*tick)(void *context, bool idle);
    /* Asks the writer to end the stream. With false, or without this, reading ends at once. */
    bool (*stop)(void *context);
    bool stopped;   /* by the deadline, a signal or `tick`; else the writer ended it */
    bool has_input; /* some bytes came */
    /* Private. */
    int signals;
    int64_t last_input, last_tick;
};

/* SIGINT and SIGTERM stay blocked from here on: the first asks to stop, and a second ends the reading. NULL on failure.
 */
struct tm_source *tm_live_source(struct tm_pool *pool, struct tm_live *live, struct tm_error *error);
