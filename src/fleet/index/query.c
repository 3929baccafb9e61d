#include "fleet/index/query.h"

#include "fleet/index/functions_table.h"
#include "fleet/index/open_index.h"

#define TABLES "the tables are traces, labels, profiles, functions and collections"

struct tm_query {
    struct tm_index *index;
    sqlite3_stmt *statement;
    tm_strings columns;
    struct tm_value *values;
    struct tm_text *texts; /* by column */
    bool was_refused;
};

static int authorize(void *context, int action, const char *first, const char *second, const char *database,
                     const char *view)
{
    struct tm_query *query = context;
    bool reads = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE;
    if (action == SQLITE_FUNCTION)
        reads = sqlite3_stricmp(second, "load_extension") != 0 && sqlite3_stricmp(second, "fts3_tokenizer") != 0;
    if (action == SQLITE_PRAGMA)
        reads = sqlite3_stricmp(first, "table_info") == 0;
    if (reads)
        return SQLITE_OK;
    query->was_refused = true;
    return SQLITE_DENY;
}

static bool refuse(struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET, "a query can only read; give a SELECT; " TABLES);
}

static bool fail(const struct tm_query *query, struct tm_error *error)
{
    const struct tm_database *database = query->index->database;
    if (query->was_refused || database->failure == SQLITE_READONLY)
        return refuse(error);
    if (database->failure == SQLITE_NOMEM)
        tm_pool_exhausted(query->index->pool);
    bool is_of_query =
        database->failure == SQLITE_ERROR || database->failure == SQLITE_TOOBIG || database->failure == SQLITE_MISMATCH;
    if (!is_of_query)
        return tm_index_fail(query->index, error);
    return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET,
                   "the SQL fails: %s; " TABLES ", and `PRAGMA table_info(NAME)` lists the columns of one",
                   database->cause);
}

static void close_statement(void *statement)
{
    sqlite3_finalize(statement);
}

static bool prepare(struct tm_query *query, const char *sql, struct tm_error *error)
{
    struct tm_database *database = query->index->database;
    /* SQLite declares a virtual table at its first use, which the authorizer would take for a change of the schema. */
    tm_database_run(database,
                    "SELECT 1 FROM functions, json_each('[]'), json_tree('[]'), pragma_table_info('') LIMIT 0");
    sqlite3_set_authorizer(database->connection, authorize, query);
    const char *rest = "";
    int code = sqlite3_prepare_v2(database->connection, sql, -1, &query->statement, &rest);
    tm_pool_defer(query->index->pool, close_statement, query->statement);
    if (!tm_database_check(database, code))
        return fail(query, error);
    if (!sqlite3_stmt_readonly(query->statement))
        return refuse(error);
    sqlite3_stmt *second = NULL;
    bool has_more = sqlite3_prepare_v2(database->connection, rest, -1, &second, NULL) != SQLITE_OK || second;
    sqlite3_finalize(second);
    if (has_more || !query->statement)
        return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET, "give exactly one SQL statement; " TABLES);
    return true;
}

struct tm_query *tm_query_open(struct tm_index *index, const char *sql, struct tm_error *error)
{
    struct tm_pool *pool = index->pool;
    struct tm_query *query = TM_NEW(pool, struct tm_query);
    query->index = index;
    sqlite3_limit(index->database->connection, SQLITE_LIMIT_ATTACHED, 0);
    tm_offer_functions_table(index->database, index->frames);
    if (!prepare(query, sql, error))
        return NULL;
    int count = sqlite3_column_count(query->statement);
    query->values = TM_ARRAY(pool, struct tm_value, (size_t)count);
    query->texts = TM_ARRAY(pool, struct tm_text, (size_t)count);
    for (int i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(query->statement, i);
        if (!name)
            tm_pool_exhausted(pool);
        TM_PUSH(pool, &query->columns, tm_copy_string(pool, name));
        query->texts[i].pool = pool;
    }
    return query;
}

const tm_strings *tm_query_columns(const struct tm_query *query)
{
    return &query->columns;
}

static struct tm_value value_at(struct tm_query *query, int column)
{
    int type = sqlite3_column_type(query->statement, column);
    if (type == SQLITE_NULL)
        return tm_string(NULL);
    if (type == SQLITE_INTEGER)
        return (struct tm_value){.kind = TM_VALUE_INT, .number = sqlite3_column_int64(query->statement, column)};
    if (type == SQLITE_FLOAT)
        return tm_double(sqlite3_column_double(query->statement, column));
    struct tm_span bytes = {.data = sqlite3_column_blob(query->statement, column)};
    bytes.size = (size_t)sqlite3_column_bytes(query->statement, column);
    struct tm_text *text = &query->texts[column];
    text->size = 0;
    if (bytes.size && type == SQLITE_BLOB)
        tm_put_hex(text, bytes);
    else if (bytes.size)
        tm_put_utf8(text, bytes);
    return tm_string(tm_text_string(text));
}

const struct tm_value *tm_query_next(struct tm_query *query, struct tm_error *error)
{
    if (!tm_database_next(query->index->database, query->statement)) {
        if (query->index->database->failure)
            fail(query, error);
        return NULL;
    }
    for (size_t i = 0; i < query->columns.count; i++)
        query->values[i] = value_at(query, (int)i);
    return query->values;
}
