/* grid.h: aligns cells of text in columns, within the width of a terminal if there is one. */
#pragma once

#include "base/text.h"

/* A column takes the last of these that any of its cells has. */
enum tm_cell_kind {
    TM_CELL_NAME,   /* may be shortened */
    TM_CELL_PROSE,  /* may go on in further lines */
    TM_CELL_FIGURE, /* stands to the right, and is always whole */
};

struct tm_cell {
    const char *text; /* escaped by tm_put_plain */
    enum tm_cell_kind kind;
};

struct tm_grid {
    TM_VEC(struct tm_cell) cells; /* row by row */
    size_t column_count;
};

/* With a `width` of 0, each row is one line and nothing is cut. Otherwise the widest names and prose give way, and
 * columns that still find no room go on an indented line below their row. */
void tm_put_grid(struct tm_pool *pool, struct tm_text *out, const struct tm_grid *grid, size_t width);
