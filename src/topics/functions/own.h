/* own.h: what --own brings out: the library code behind an own function's weight, and prefixes that match. */
#pragma once

#include "base/notes.h"
#include "topics/functions/ranking.h"

/* The direct callee is often a framework's dispatcher, and the leaf a helper that all libraries share. What tells most
 * lies between them: the first function of the innermost library. This is its step in the stack last loaded. `first` is
 * the step below the own code, and not past the leaf. */
size_t tm_telling_step(const struct tm_view *view, size_t first);

/* The part of each own function's self weight that was spent in code that it called, sorted, heaviest first. `name` is
 * the own function. `second` is the function through which the stack entered the library that did the work. */
struct tm_table tm_weigh_library_callees(struct tm_view *view);

enum { TM_HEAVIEST_CALLEES = 3 };

/* The library code that one own function called. */
struct tm_library_use {
    uint32_t function;
    int64_t weight;
    const struct tm_rank *heaviest[TM_HEAVIEST_CALLEES];
    size_t count;
};

/* Sums those callees into a table of tm_library_use, keyed by function, that points into `callees`. */
struct tm_table tm_sum_library_use(struct tm_pool *pool, const struct tm_table *callees);

/* Warns of each --own prefix that no frame of the profile has, and suggests some that would match. */
void tm_warn_of_unmatched_own(struct tm_view *view, struct tm_notes *notes);
