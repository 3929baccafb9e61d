/* compound_chain.h: checks the one chain of a compound file's sectors that libolecf would follow without bound.
 *
 * Small streams lie inside the "mini stream". To find a sector of theirs, the library takes as many steps along the
 * mini stream's chain as the sector's number asks for. Where the chain runs in a circle, that can be billions. */
#pragma once

#include "io/source.h"

/* `header` is the file's, and has been checked. */
bool tm_mini_stream_is_circular(struct tm_pool *pool, struct tm_region file, struct tm_span header, unsigned shift);
