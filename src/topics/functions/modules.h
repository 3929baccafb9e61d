/* modules.h: the modules that samples hit. */
#pragma once

#include "model/profile.h"

struct tm_module_weight {
    uint32_t name, build_id;
    uint32_t last_sample;  /* plus one */
    int64_t weight;        /* of the samples that have it on their stack */
    int64_t frames, named; /* the weight of its frames, and of those that have a name */
};

/* Returns a table of tm_module_weight, heaviest first. */
struct tm_table tm_weigh_modules(struct tm_pool *pool, const struct tm_profile *profile, size_t column);
