/* shares.h: time by name, for the small tables of `jit`. */
#pragma once

#include "base/table.h"

struct tm_time_share {
    const char *name; /* the key; equal names have one address */
    int64_t count, time;
    const char *caller; /* the own method that led to its longest part, or NULL */
    int64_t longest;
    bool is_own; /* only for static constructors */
};

struct tm_shares {
    struct tm_table rows; /* of tm_time_share; longest first once sorted */
    int64_t count, time;  /* of all rows */
};

struct tm_shares tm_shares_make(struct tm_pool *pool);
/* The row is valid until the next one is added. */
struct tm_time_share *tm_shares_add(struct tm_shares *shares, const char *name, int64_t time, const char *caller);
void tm_shares_sort(struct tm_shares *shares);
/* The first row, or NULL. */
const struct tm_time_share *tm_largest_share(const struct tm_shares *shares);
