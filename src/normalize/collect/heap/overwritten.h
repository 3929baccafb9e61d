/* overwritten.h: finds the samples of dead young objects whose place a newer object has taken.
 *
 * When a background collection has finished marking, it frees the dead objects of generation 0 and reports no ranges.
 * If the object that takes such a place survives the next collection, the dead one seems to survive too. */
#pragma once

#include "normalize/collect/heap/replay.h"

/* Sets TM_OVERWRITTEN on them. `young` is generation 0, whose dead objects were freed at the time `freed`. */
void tm_find_overwritten(struct tm_pool *pool, tm_tracked_objects *young, int64_t freed, const struct tm_sweep *sweep);
