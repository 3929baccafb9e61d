/* compare.h: two profiles side by side. */
#pragma once

#include "model/profile.h"

enum { TM_OLD, TM_NEW };

/* One sample for each stack of names, with each side's text column as its two values. With `normalize`, the old side is
 * scaled to the new one's total. NULL if their units differ. */
struct tm_profile *tm_compare(struct tm_pool *pool, const struct tm_profile *old, const struct tm_profile *new,
                              bool normalize, struct tm_error *error);
/* Of such a pair: one column, new less old, without the stacks that did not change. */
struct tm_profile *tm_difference(const struct tm_profile *pair);
