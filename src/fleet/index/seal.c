/* seal.c: a checksum of the index's whole file, kept in its `user_version`. SQLite checks only its own structures, so
 * a damaged name or number would otherwise be an answer. */
#include "fleet/index/database.h"

#include <inttypes.h>

#include "base/table.h"

enum { CHUNK_SIZE = 256 * 1024 };

/* The fields of SQLite's header that writing the checksum changes. Each has four bytes. */
enum { CHANGE_COUNTER = 24, USER_VERSION = 60, VERSION_VALID_FOR = 92, LIBRARY_VERSION = 96 };

static bool is_temporary(const struct tm_database *database)
{
    const char *path = sqlite3_db_filename(database->connection, "main");
    return !path || !*path;
}

/* It reads through SQLite's own descriptor, because closing another one would give up SQLite's locks. */
static int64_t checksum_of(struct tm_database *database)
{
    static const size_t changing[] = {CHANGE_COUNTER, USER_VERSION, VERSION_VALID_FOR, LIBRARY_VERSION};
    sqlite3_file *file = NULL;
    sqlite3_int64 size = 0;
    tm_database_check(database, sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_FILE_POINTER, &file));
    if (database->failure || !tm_database_check(database, file->pMethods->xFileSize(file, &size)))
        return 0;
    struct tm_pool *scratch = tm_pool_child(database->pool);
    uint8_t *chunk = tm_alloc(scratch, CHUNK_SIZE, 1);
    uint64_t hashes[2] = {0}; /* of all before the chunk, and of the chunk */
    for (sqlite3_int64 at = 0; at < size && !database->failure; at += CHUNK_SIZE) {
        int wanted = size - at < CHUNK_SIZE ? (int)(size - at) : CHUNK_SIZE;
        tm_database_check(database, file->pMethods->xRead(file, chunk, wanted, at));
        for (size_t i = 0; at == 0 && i < TM_COUNT(changing); i++)
            memset(chunk + changing[i], 0, sizeof(uint32_t));
        hashes[1] = tm_stable_hash(chunk, (size_t)wanted);
        hashes[0] = tm_stable_hash(hashes, sizeof hashes);
    }
    tm_pool_destroy(scratch);
    return (int64_t)(hashes[0] & INT32_MAX);
}

void tm_commit_sealed(struct tm_database *database)
{
    tm_database_run(database, "PRAGMA locking_mode = EXCLUSIVE; COMMIT");
    if (!database->failure && !is_temporary(database))
        tm_database_run(database, tm_format(database->pool, "PRAGMA user_version = %" PRId64, checksum_of(database)));
}

bool tm_is_sealed(struct tm_database *database)
{
    struct tm_pool *scratch = tm_pool_child(database->pool);
    sqlite3_stmt *row = tm_database_prepare(database, scratch, "PRAGMA user_version");
    bool is_sealed = tm_database_next(database, row) &&
                     (is_temporary(database) || tm_column_number(row, 0) == checksum_of(database));
    tm_pool_destroy(scratch);
    return is_sealed && !database->failure;
}
