/* seal.h: a checksum of the index's whole file, kept in its `user_version`. SQLite checks only its own structures, so
 * a damaged name or number would otherwise be an answer. */
#pragma once

#include "fleet/index/database.h"

/* Commits, and writes the checksum before another connection can see the file. The database stays locked until it is
 * closed. */
void tm_commit_sealed(struct tm_database *database);
/* Needs a transaction. A temporary database counts as sealed. */
bool tm_is_sealed(struct tm_database *database);
