/* cells.h: when a profile's samples happened, in equal buckets of time. A cell is one sample's part of one bucket. */
#pragma once

#include "base/notes.h"
#include "write/html/samples.h"

enum { TM_FEWEST_BUCKETS = 16, TM_MOST_BUCKETS = 512 };

/* Whether the trace covers any time. `summary` may be NULL. */
static inline bool tm_page_has_span(const struct tm_summary *summary)
{
    return summary && summary->from >= 0 && summary->to > summary->from;
}

/* The one of `buckets` that holds this time, or the nearest. The trace must have a span. */
uint32_t tm_page_bucket(const struct tm_summary *summary, uint32_t buckets, int64_t time);
/* Warns if `what` has fewer than TM_MOST_BUCKETS. */
void tm_warn_of_large_steps(struct tm_notes *notes, const struct tm_summary *summary, uint32_t buckets,
                            const char *what);

/* Adds the member `cells`. A large profile gets fewer buckets. `notes` is told of that, and of samples without a time.
 */
void tm_put_page_cells(struct tm_pool *pool, const struct tm_page_samples *samples, struct tm_json *profile,
                       struct tm_notes *notes);
