/* preamble.h: the comments that `perf script --header` starts with, as older versions always do. */
#pragma once

#include "event/stream.h"

/* How an event was sampled. What is not known is 0. */
struct tm_script_rate {
    uint64_t frequency, period;
};

struct tm_script_preamble {
    struct tm_pool *pool;
    struct tm_interner events;
    TM_VEC(struct tm_script_rate) rates; /* by event */
    struct tm_script_rate asked;         /* on the command line, which is all that older versions tell */
};

struct tm_script_preamble tm_script_preamble_make(struct tm_pool *pool);
/* `line` starts with `#`. What it says of the machine goes to the stream's header. */
void tm_script_preamble_read(struct tm_script_preamble *preamble, const char *line, struct tm_stream *stream);
struct tm_script_rate tm_script_preamble_rate(const struct tm_script_preamble *preamble, const char *event);
/* NULL unless it lists exactly one. */
const char *tm_script_preamble_only_event(const struct tm_script_preamble *preamble);
