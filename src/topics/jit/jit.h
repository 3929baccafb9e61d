/* jit.h: the methods compiled and the time that took, by tier, module and method. */
#pragma once

#include "base/table.h"
#include "model/summary.h"
#include "table/report.h"
#include "topics/jit/shares.h"

enum { TM_JIT_TIERS = 8 };
static const char *const tm_jit_tier_names[TM_JIT_TIERS] = {
    "unknown", "min-opts", "optimized", "tier0", "tier1", "tier1-osr", "tier0-instrumented", "tier1-instrumented"};

struct tm_jit_sum {
    const char *name; /* the key; equal names have one address */
    int64_t count, timed, time, bytes;
    unsigned tiers; /* a bit for each */
};

/* What a program waited for while it started, in nanoseconds. The three kinds of time overlap: a static constructor
 * compiles and loads, and the JIT loads. */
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

/* The answer of tm_jit_topic. */
struct tm_jit_costs {
    struct tm_jit_sum total;
    struct tm_jit_sum awaited, generated; /* parts of it; see tm_compilation */
    int64_t distinct_methods;
    struct tm_shares callers;           /* of the awaited ones: the innermost own method that needed each */
    const struct tm_start_up *start_up; /* NULL unless the trace has a runtime's start */
    const struct tm_summary *summary;
    struct tm_table by_tier, by_module, by_method; /* of tm_jit_sum, costliest first */
    size_t rows;                                   /* how many modules and methods were asked for */
};

void tm_print_jit(struct tm_report *report, const void *answer);
