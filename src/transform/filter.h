/* filter.h: --process, --thread and the filters of collections. */
#pragma once

#include "model/chosen.h"
#include "model/gc_table.h"

/* A filter is an id, or a name in any case, which may be a glob. An empty list chooses all.
 * Narrows the choice. A list that matches nothing is an error that says what there is. */
bool tm_choose_processes(struct tm_pool *pool, struct tm_chosen *choice, const tm_strings *filters,
                         struct tm_error *error);
bool tm_filters_take(const tm_strings *filters, uint32_t id, const char *name);
/* Among the chosen processes. */
bool tm_choose_threads(struct tm_pool *pool, struct tm_chosen *choice, const tm_strings *filters,
                       struct tm_error *error);

/* If all processes are chosen, the result is `rows` itself. */
const tm_collections *tm_collections_of_chosen(struct tm_pool *pool, const struct tm_chosen *choice,
                                               const tm_collections *rows);
