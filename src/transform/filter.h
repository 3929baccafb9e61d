/* filter.h: --process and --thread. */
#pragma once

#include "model/gc_table.h"

/* A filter is an id, or a name in any case, which may be a glob. An empty list chooses all.
 * Sets `chosen` in the summary. A list that matches nothing is an error that says what there is. */
bool tm_choose_processes(struct tm_pool *pool, struct tm_summary *summary, const tm_strings *filters,
                         struct tm_error *error);
/* Among the chosen processes. */
bool tm_choose_threads(struct tm_pool *pool, struct tm_summary *summary, const tm_strings *filters,
                       struct tm_error *error);
/* Keeps the rows of chosen processes. */
void tm_keep_chosen_collections(const struct tm_summary *summary, tm_collections *rows);
