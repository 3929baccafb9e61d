/* collections.h: the table `collections`, which has the name of a trace and then the columns of its GC table. */
#pragma once

#include "fleet/index/database.h"

void tm_create_collections_table(struct tm_database *database);
sqlite3_stmt *tm_prepare_collection_insert(struct tm_database *database, struct tm_pool *pool);
/* Adds the rows of the CSV file at `path`. Columns that an earlier release did not write are NULL. False if the file
 * cannot be read whole; the rows before that point have been added. */
bool tm_add_collections(struct tm_database *database, sqlite3_stmt *insert, struct tm_pool *pool, const char *trace,
                        const char *path, struct tm_error *error);
