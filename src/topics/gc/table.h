/* table.h: the table of collections: which rows it has, its columns, and how it is read back from CSV. */
#pragma once

#include "base/value.h"
#include "io/csv_rows.h"
#include "transform/filter.h"

/* Without any filter, the result is `rows` itself. */
const tm_collections *tm_filter_collections(struct tm_pool *pool, const struct tm_gc_filter *filter,
                                            const tm_collections *rows);

/* They are the same in CSV and JSON, and are only ever added, at the end. */
enum { TM_GC_COLUMNS = 34 };
/* The places of those that are read back one by one. */
enum {
    TM_GC_COLUMN_PID = 0,
    TM_GC_COLUMN_GENERATION = 3,
    TM_GC_COLUMN_TYPE = 4,
    TM_GC_COLUMN_REASON = 5,
    TM_GC_COLUMN_PAUSE = 7,
    TM_GC_COLUMN_PROCESS = 32,
};

extern const char *const tm_gc_column_names[TM_GC_COLUMNS];

void tm_collection_cells(const struct tm_summary *summary, const struct tm_collection *row,
                         struct tm_value cells[TM_GC_COLUMNS]);
/* The runtime's word, or else the number. */
struct tm_value tm_gc_type_value(uint32_t type);
struct tm_value tm_gc_reason_value(uint32_t reason);

struct tm_gc_csv {
    const char *cells[TM_GC_COLUMNS]; /* of the last row; empty for a column that an earlier release did not write */
    struct tm_csv_rows rows;
    size_t width, places[TM_GC_COLUMNS];
    bool is_damaged;
};

/* Reads the header. */
bool tm_gc_csv_open(struct tm_gc_csv *csv, struct tm_pool *pool, const char *path, struct tm_error *error);
/* False unless there is another whole row. */
bool tm_gc_csv_next(struct tm_gc_csv *csv);
/* After the last row. It fails unless the table was whole. */
bool tm_gc_csv_end(const struct tm_gc_csv *csv, struct tm_error *error);
