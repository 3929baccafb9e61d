/* shares.h: time by name, for the small tables of `jit`. */
#pragma once

#include "profiles/trace.h"
#include "transform/rename.h"

struct tm_time_share {
    const char *name; /* the key; equal names have one address */
    int64_t count, time;
    const char *caller; /* the own method that led to its longest part, or NULL */
    int64_t longest;
};

struct tm_shares {
    struct tm_table rows; /* of tm_time_share; longest first once sorted */
    int64_t count, time;  /* of all rows */
};

struct tm_shares tm_shares_make(struct tm_pool *pool);
void tm_shares_add(struct tm_shares *shares, const char *name, int64_t time, const char *caller);
void tm_shares_sort(struct tm_shares *shares);
/* The first row, or NULL. */
const struct tm_time_share *tm_largest_share(const struct tm_shares *shares);

/* Start with the first two fields, and with the trace's tree in the third. */
struct tm_caller_namer {
    struct tm_trace *trace;
    bool source_names;
    struct tm_renamer renamer;
};

/* The name of the stack's leaf, in the style that was asked for. */
const char *tm_name_of_leaf(struct tm_caller_namer *namer, struct tm_node_id stack);
/* The innermost own method on the stack, or NULL. */
const char *tm_own_caller(struct tm_caller_namer *namer, struct tm_node_id stack);
