/* lines.h: the weight of each source line, or address, of some functions. */
#pragma once

#include "model/profile.h"

/* A line of a function, or one address in it. */
struct tm_spot {
    struct tm_spot_key {
        uint64_t address;
        uint32_t name, file, line, padding;
    } key;
    int64_t self, total;
    uint32_t last_sample; /* plus one */
};

/* Weighs the functions that have `focus` in their name. Returns a table of tm_spot, sorted by function and place. */
struct tm_table tm_weigh_spots(struct tm_pool *pool, const struct tm_profile *profile, const char *focus,
                               bool by_address);
