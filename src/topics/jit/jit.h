/* jit.h: the methods compiled and the time that took, by tier, module and method. */
#pragma once

#include "base/table.h"
#include "table/report.h"
#include "topics/jit/start_up.h"

enum { TM_JIT_TIERS = 8 };
static const char *const tm_jit_tier_names[TM_JIT_TIERS] = {
    "unknown", "min-opts", "optimized", "tier0", "tier1", "tier1-osr", "tier0-instrumented", "tier1-instrumented"};

struct tm_jit_sum {
    const char *name; /* the key; equal names have one address */
    int64_t count, timed, time, bytes;
    unsigned tiers; /* a bit for each */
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
