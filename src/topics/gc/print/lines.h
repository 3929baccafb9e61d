/* lines.h: collections a line at a time, as they end, and their summary. */
#pragma once

#include "table/rows.h"
#include "topics/gc/table.h"

/* Start with {.pool, .out, .format}. It keeps only each pause. */
struct tm_gc_lines {
    struct tm_pool *pool;
    struct tm_text *out;
    enum tm_table_format format;
    size_t width;        /* of the terminal, or 0 */
    struct tm_rows rows; /* for every format but text */
    int64_t count, by_generation[TM_GEN2 + 1], peak;
    tm_figures pauses;
};

void tm_gc_lines_begin(struct tm_gc_lines *lines);
void tm_gc_lines_add(struct tm_gc_lines *lines, const struct tm_summary *summary, const struct tm_collection *row);
/* One sentence. `duration` is in nanoseconds. */
const char *tm_gc_lines_summary(struct tm_gc_lines *lines, int64_t duration);
/* Ends lines of text with that sentence. */
void tm_gc_lines_end(struct tm_gc_lines *lines, const char *summary);
