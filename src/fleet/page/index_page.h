/* index_page.h: DIR/index.html, the way into a batch's folder. It is derived from the folder alone. */
#pragma once

#include "base/notes.h"

#define TM_INDEX_PAGE_NAME "index.html"

/* Whether the folder has an index.html that tracemill wrote. */
bool tm_has_index_page(struct tm_pool *pool, const char *folder);
/* For a run that has compacted the folder, and so holds its lock. Any other file of that name stays, with a warning.
 * `own` has prefixes of own code. */
bool tm_write_index_page(struct tm_pool *pool, const char *folder, tm_strings own, struct tm_notes *notes,
                         struct tm_error *error);
