#include "fleet/index/collections.h"

#include "topics/gc/table.h"

/* SQLite turns the text of a cell into what its column's type asks for. */
static const char *type_of(const char *column)
{
    if (strcmp(column, "type") == 0 || strcmp(column, "reason") == 0 || strcmp(column, "process") == 0 ||
        tm_ends_with(column, "_utc"))
        return "TEXT";
    return tm_ends_with(column, "_ms") || tm_ends_with(column, "_percent") ? "REAL" : "INTEGER";
}

void tm_create_collections_table(struct tm_database *database)
{
    struct tm_text sql = {.pool = database->pool};
    tm_put(&sql, "CREATE TABLE collections (trace TEXT");
    for (size_t i = 0; i < TM_GC_COLUMNS; i++)
        tm_putf(&sql, ", %s %s", tm_gc_column_names[i], type_of(tm_gc_column_names[i]));
    tm_put(&sql, "); CREATE INDEX collections_by_trace ON collections (trace)");
    tm_database_run(database, tm_text_string(&sql));
}

sqlite3_stmt *tm_prepare_collection_insert(struct tm_database *database, struct tm_pool *pool)
{
    struct tm_text sql = {.pool = pool};
    tm_put(&sql, "INSERT INTO collections VALUES (?");
    for (size_t i = 0; i < TM_GC_COLUMNS; i++)
        tm_put(&sql, ", ?");
    tm_put(&sql, ")");
    return tm_database_prepare(database, pool, tm_text_string(&sql));
}

static struct tm_value value_of(const char *cell, const char *column)
{
    if (!*cell)
        return tm_string(NULL);
    if (strcmp(column, "compacting") == 0)
        return tm_int(strcmp(cell, "true") == 0);
    return tm_string(cell);
}

bool tm_add_collections(struct tm_database *database, sqlite3_stmt *insert, struct tm_pool *pool, const char *trace,
                        const char *path, struct tm_error *error)
{
    struct tm_gc_csv csv;
    if (!tm_gc_csv_open(&csv, pool, path, error))
        return false;
    while (tm_gc_csv_next(&csv)) {
        struct tm_value values[1 + TM_GC_COLUMNS] = {tm_string(trace)};
        for (size_t i = 0; i < TM_GC_COLUMNS; i++)
            values[1 + i] = value_of(csv.cells[i], tm_gc_column_names[i]);
        tm_database_put(database, insert, values, TM_COUNT(values));
    }
    return tm_gc_csv_end(&csv, error);
}
