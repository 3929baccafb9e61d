/* relay.h: runs the recorder on a thread of its own, and passes the runtime's stream on to a reader that may be slow.
 * What that reader has not taken yet waits in tracemill, so it holds up neither the recording nor the process. The
 * recorder has its own memory, and outlasts a reader that fails. */
#pragma once

#include "record/recorder.h"

struct tm_relay_options {
    struct tm_session_plan plan; /* the reader may be as far behind as `buffer_mb` */
    const char *path;            /* of the trace to keep, or NULL */
    uint64_t size_limit;
};

struct tm_relay;

/* Starts the recording, which takes the signals of stop_signals.h from here on. Destroying the pool stops it and waits
 * for it. NULL on failure. */
struct tm_relay *tm_relay_start(struct tm_pool *pool, const struct tm_relay_options *options, struct tm_error *error);
/* The descriptor to read the stream from. */
int tm_relay_stream(const struct tm_relay *relay);
/* Asks the recording to end. The stream goes on until it has. */
void tm_relay_stop(struct tm_relay *relay);
/* For how long it has recorded. */
int64_t tm_relay_elapsed(const struct tm_relay *relay);
/* Stops, waits for the file to be whole, and adds the recorder's warnings to `notes`. Fails as tm_recorder_finish. */
bool tm_relay_finish(struct tm_relay *relay, struct tm_notes *notes, struct tm_error *error);
