/* start_up.h: what a program waited for while it started. Times are in nanoseconds. */
#pragma once

#include "topics/jit/shares.h"
#include "topics/topic.h"

/* The three kinds of time overlap: a static constructor compiles and loads, and the JIT loads. */
struct tm_start_up {
    struct tm_process_id process;
    int64_t from, to;           /* from the start of its runtime until it stopped compiling and loading for a while */
    int64_t preparing;          /* the part of that in which some thread was compiling or loading */
    int64_t methods, compiling; /* only what a thread of the program had to wait for */
    struct tm_shares callers;   /* of those compilations, by own method */
    struct tm_shares assemblies;
    struct tm_shares constructors; /* static ones, from samples */
    const char *profile;           /* that has those samples; NULL if the trace has none */
};

void tm_plan_start_up(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read);
/* Of the chosen process whose start cost the most. NULL if the trace has no runtime's start. */
const struct tm_start_up *tm_measure_start_up(struct tm_caller_namer *namer, const struct tm_question *question);
