/* trace.h: reads one recording, in one pass, into everything that was asked for. */
#pragma once

#include "pipeline/recordings.h"
#include "profiles/trace.h"

/* NULL on failure. `options` and `notes` must outlive the trace. */
struct tm_trace *tm_trace_open(struct tm_pool *pool, const char *path, const struct tm_read_options *options,
                               struct tm_notes *notes, struct tm_error *error);
/* Only a trace will do, unless the options need nothing but totals. */
struct tm_trace *tm_trace_read(struct tm_pool *pool, struct tm_input *input, const struct tm_recording *recording,
                               const struct tm_read_options *options, struct tm_notes *notes, struct tm_error *error);
