/* database.h: one connection to SQLite. The first failure is kept, and after it every call here does nothing. */
#pragma once

#include <sqlite3.h>

#include "base/value.h"

struct tm_database {
    struct tm_pool *pool; /* closes the connection and its statements */
    sqlite3 *connection;
    int failure; /* SQLite's code, or 0 */
    const char *cause;
};

/* An empty `path` gives a temporary database. `flags` are those of sqlite3_open_v2. */
struct tm_database *tm_database_open(struct tm_pool *pool, const char *path, int flags);
/* Keeps the failure that `code` stands for, if any. True if there has been none. */
bool tm_database_check(struct tm_database *database, int code);
/* Records that the content is not what was written. */
void tm_database_damaged(struct tm_database *database);
bool tm_database_is_damaged(const struct tm_database *database);

void tm_database_run(struct tm_database *database, const char *sql);
/* The statement lives as long as `pool`, which must go before the database does. */
sqlite3_stmt *tm_database_prepare(struct tm_database *database, struct tm_pool *pool, const char *sql);
/* False after the last row, and on failure. */
bool tm_database_next(struct tm_database *database, sqlite3_stmt *statement);
/* Runs a statement that gives no rows. Its first parameters are `values`, and later ones keep what they have. */
void tm_database_put(struct tm_database *database, sqlite3_stmt *statement, const struct tm_value *values,
                     size_t count);
#define TM_DATABASE_PUT(database, statement, ...) \
    tm_database_put(database, statement, (const struct tm_value[]){__VA_ARGS__}, \
                    TM_COUNT(((const struct tm_value[]){__VA_ARGS__})))

/* Empty for NULL. It holds until the next row. */
const char *tm_column_text(sqlite3_stmt *statement, int column);
/* TM_UNKNOWN for NULL. */
int64_t tm_column_number(sqlite3_stmt *statement, int column);

/* The seal is a checksum of the whole file. This commits, and writes it before another connection can see the file. The
 * database stays locked until it is closed. */
void tm_commit_sealed(struct tm_database *database);
/* Needs a transaction. A temporary database counts as sealed. */
bool tm_is_sealed(struct tm_database *database);
