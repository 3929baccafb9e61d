/* update.h: the tables of the index, and how they are brought up to date from the manifest. */
#pragma once

#include "base/notes.h"
#include "fleet/index/database.h"

/* Whether the index is of this release and its checksum is right. An empty database is not. */
bool tm_index_is_usable(struct tm_database *database);
/* Whether the manifest is still as it was when a usable index took in all of it. */
bool tm_index_is_current(struct tm_database *database, const char *folder);
/* Reads only the results that changed, all in one transaction. An index that is not usable is emptied first.
 * False, with `error`, if the manifest cannot be read; a failure of SQLite stays in `database`. */
bool tm_index_update(struct tm_database *database, const char *folder, struct tm_notes *notes, struct tm_error *error);
