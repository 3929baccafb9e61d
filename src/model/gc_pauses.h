/* gc_pauses.h: when a collection kept the program's threads still. Times are in nanoseconds. */
#pragma once

#include "model/gc_table.h"

struct tm_gc_pause {
    int64_t start, length;
};

/* A background collection pauses again. The table has no time for those pauses, so they are placed at its end. */
struct tm_gc_pauses {
    struct tm_gc_pause first, later;
};

/* The parts that lie between `from` and `to`. One that is outside, absent or unknown has no length. */
struct tm_gc_pauses tm_gc_pauses_within(const struct tm_collection *collection, int64_t from, int64_t to);
/* The sum of their lengths. */
int64_t tm_gc_paused_within(const struct tm_collection *collection, int64_t from, int64_t to);
