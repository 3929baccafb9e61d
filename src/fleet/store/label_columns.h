/* label_columns.h: the columns that labels add to the merged GC table. */
#pragma once

#include "fleet/store/entry.h"

/* Starts as zeros. It has a column for each key, in sorted order. */
struct tm_label_columns {
    tm_entry_labels keys; /* the values are not used */
};

void tm_label_columns_cover(struct tm_pool *pool, struct tm_label_columns *columns, const struct tm_entry *entry);
/* Adds their names to `header`. A name that is taken gets `label_` before it. */
void tm_label_columns_name(struct tm_pool *pool, const struct tm_label_columns *columns, tm_strings *header);
/* Writes a comma and a cell for each column. */
void tm_put_label_cells(struct tm_text *out, const struct tm_label_columns *columns, const struct tm_entry *entry);
