/* jit.h: the methods compiled and the time that took, by tier, module and method. */
#pragma once

#include "model/compilations.h"
#include "model/stack_tree.h"

enum { TM_JIT_TIERS = 8 };
extern const char *const tm_jit_tier_names[TM_JIT_TIERS];

struct tm_jit_sum {
    const char *name; /* the key; equal names have one address */
    int64_t count, timed, time, bytes;
    unsigned tiers; /* a bit for each */
};

struct tm_jit_costs {
    struct tm_jit_sum total;
    int64_t distinct_methods;
    struct tm_table by_tier, by_module, by_method; /* of tm_jit_sum, costliest first */
};

/* The compilations must have their stacks. */
struct tm_jit_costs tm_sum_compilations(struct tm_pool *pool, const struct tm_compilations *compilations,
                                        const struct tm_stack_tree *tree);
