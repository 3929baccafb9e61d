/* native_snapshot.h: the bytes of a Windows heap snapshot. Microsoft does not document them, so all that can be is
 * checked. */
#pragma once

#include "event/stacks.h"

struct tm_snapshot_stack {
    uint64_t id;
    uint32_t handle;
    int64_t blocks, bytes;
};

/* `totals` are those of the two events that end the stacks and the heaps. Fills `out`, a table of tm_snapshot_stack by
 * id, in which a stack that was not recorded has the handle 0. Gives NULL, or the check that failed. */
const char *tm_native_snapshot_parse(struct tm_span bytes, const uint32_t totals[2], struct tm_stacks *stacks,
                                     struct tm_table *out);
