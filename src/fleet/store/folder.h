/* folder.h: keeps the manifest true to the outputs' folder. It records entries, and removes the files
 * that no entry accounts for any longer. It removes only what a run wrote. */
#pragma once

#include "fleet/store/journal.h"
#include "fleet/store/manifest.h"

struct tm_folder {
    struct tm_pool *pool;
    const char *path;
    struct tm_manifest *manifest; /* as it was when the names were reserved, until it is settled */
    struct tm_journal *journal;
};

/* Makes the folder if need be. */
bool tm_folder_open(struct tm_pool *pool, const char *path, struct tm_folder *folder, struct tm_error *error);

/* Whether the files of the entry, or just those for merging, are all there and are the ones that it describes. */
bool tm_folder_has_parts(const struct tm_folder *folder, const struct tm_entry *entry);
bool tm_folder_holds(const struct tm_folder *folder, const struct tm_entry *entry);

/* Appends the entry. The outputs of the one that it replaces become its `earlier_outputs` if the input is the same,
 * and are otherwise removed when the folder is settled. */
bool tm_folder_record(struct tm_folder *folder, struct tm_pool *scratch, struct tm_entry *entry,
                      struct tm_error *error);

/* As tm_manifest_settle. The last run to end also clears up after the others. It takes the manifest's lock and keeps
 * it, so that no other run records an entry or merges while this one merges. */
bool tm_folder_settle(struct tm_folder *folder, tm_ids *order, struct tm_error *error);
