/* lock_holders.h: what the totals of TM_FROM_LOCK_HOLDERS and TM_FROM_HELD_WAITS say about a holder.
 * Their leaf is no frame, but the index of a row in the tally's `holdings`. */
#pragma once

#include "base/ids.h"

struct tm_holding {
    struct tm_site_id sampled;  /* 0 if the holder is unknown */
    struct tm_site_id acquired; /* where it had waited for the lock; 0 if the runtime named it as the owner */
};

/* The first rows, which both have no sample. */
enum {
    TM_HOLDING_UNKNOWN,
    TM_HOLDING_UNMAPPED, /* the wait named its owner by a managed id, and the trace does not tell whose that was */
};
