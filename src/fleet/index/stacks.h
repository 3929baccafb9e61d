/* stacks.h: the stacks of one profile as one blob, and the weights of functions that follow from it.
 *
 * A blob is a tree, each node before its children, followed by a hash of those bytes. A node is four varints: its
 * depth, the number of its frame, its self weight, and the weight of the stacks that end in it. */
#pragma once

#include "fleet/index/frames.h"
#include "fleet/index/index.h"
#include "model/profile.h"

/* Packs the profile's text column, and adds what `frames` lacks. The blob lives in `pool`. */
struct tm_span tm_pack_stacks(struct tm_pool *pool, const struct tm_profile *profile, struct tm_indexed_frames *frames);

/* Keeps its memory from one blob to the next. */
struct tm_weigher;

/* `own` and `focus` are as in struct tm_index_scan. `frames` must not grow afterwards. */
struct tm_weigher *tm_weigher_create(struct tm_pool *pool, struct tm_indexed_frames *frames, tm_strings own,
                                     const char *focus);
/* Gives `total`, `focused` and `functions`, which hold until the next call. NULL for a damaged blob. */
struct tm_indexed_profile *tm_weigh_stacks(struct tm_weigher *weigher, struct tm_span blob);
