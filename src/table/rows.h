/* rows.h: one table in any format, a row at a time, for rows that are too many to hold or that come as they happen.
 * A stream has no end to wait for, so its JSON is JSON Lines. Only text is held back, until it can be aligned. */
#pragma once

#include "base/json.h"
#include "table/format.h"
#include "table/grid.h"

struct tm_rows {
    /* The caller sets these. */
    struct tm_pool *pool;
    struct tm_text *out;
    enum tm_table_format format;
    bool is_spaced; /* JSON has a space after each colon and comma */

    size_t column_count;
    tm_strings json_keys; /* escaped, without their quotes */
    struct tm_grid grid;
    struct tm_pool *cell_pool; /* for the text in the grid, so that printed rows take no memory */
    struct tm_text scratch;
};

/* Prints the header, in the formats that have one. The names may be any text. */
void tm_rows_begin(struct tm_rows *rows, const char *const *names, size_t count);
/* A cell for each name. In CSV, a list is joined by `;`, as a folded stack is. */
void tm_rows_add(struct tm_rows *rows, const struct tm_value *cells);
/* Prints text, within `width` columns unless that is 0. Other formats do not need this. */
void tm_rows_end(struct tm_rows *rows, size_t width);
