#include "fleet/index/database.h"

#include "base/number.h"

enum { LONGEST_WAIT_MS = 10000 };

static void close_connection(void *connection)
{
    sqlite3_close_v2(connection);
}

static void close_statement(void *statement)
{
    sqlite3_finalize(statement);
}

struct tm_database *tm_database_open(struct tm_pool *pool, const char *path, int flags)
{
    struct tm_database *database = TM_NEW(pool, struct tm_database);
    database->pool = pool;
    int code = sqlite3_open_v2(path, &database->connection, flags | SQLITE_OPEN_NOMUTEX, NULL);
    tm_pool_defer(pool, close_connection, database->connection);
    if (!tm_database_check(database, code))
        return database;
    sqlite3_busy_timeout(database->connection, LONGEST_WAIT_MS);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    return database;
}

bool tm_database_check(struct tm_database *database, int code)
{
    bool is_failure = code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE;
    if (is_failure && !database->failure) {
        database->failure = code;
        database->cause = tm_copy_string(database->pool, sqlite3_errmsg(database->connection));
    }
    return !database->failure;
}

void tm_database_damaged(struct tm_database *database)
{
    if (database->failure)
        return;
    database->failure = SQLITE_CORRUPT;
    database->cause = sqlite3_errstr(SQLITE_CORRUPT);
}

bool tm_database_is_damaged(const struct tm_database *database)
{
    return database->failure == SQLITE_CORRUPT || database->failure == SQLITE_NOTADB;
}

void tm_database_run(struct tm_database *database, const char *sql)
{
    if (!database->failure)
        tm_database_check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

sqlite3_stmt *tm_database_prepare(struct tm_database *database, struct tm_pool *pool, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!database->failure)
        tm_database_check(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL));
    tm_pool_defer(pool, close_statement, statement);
    return statement;
}

bool tm_database_next(struct tm_database *database, sqlite3_stmt *statement)
{
    if (database->failure)
        return false;
    int code = sqlite3_step(statement);
    return tm_database_check(database, code) && code == SQLITE_ROW;
}

static int bind(sqlite3_stmt *statement, int parameter, struct tm_value value)
{
    if (value.kind == TM_VALUE_NONE)
        return sqlite3_bind_null(statement, parameter);
    if (value.kind == TM_VALUE_TEXT)
        return sqlite3_bind_text(statement, parameter, value.text, -1, SQLITE_STATIC);
    return sqlite3_bind_int64(statement, parameter, value.number);
}

void tm_database_put(struct tm_database *database, sqlite3_stmt *statement, const struct tm_value *values, size_t count)
{
    for (size_t i = 0; i < count && !database->failure; i++)
        tm_database_check(database, bind(statement, (int)i + 1, values[i]));
    tm_database_next(database, statement);
    sqlite3_reset(statement);
}

const char *tm_column_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}

int64_t tm_column_number(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL ? TM_UNKNOWN : sqlite3_column_int64(statement, column);
}
