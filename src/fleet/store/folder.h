/* folder.h: keeps the manifest true to the outputs' folder. It records entries, and removes the files
 * that no entry accounts for any longer. It removes only what a run wrote. */
#pragma once

#include "fleet/store/journal.h"
#include "fleet/store/manifest.h"
#include "io/fingerprint.h"

struct tm_folder {
    struct tm_pool *pool;
    const char *path;
    struct tm_manifest *manifest; /* as it was when the names were reserved, until it is compacted */
    struct tm_journal *journal;
};

/* Makes the folder if need be. */
bool tm_folder_open(struct tm_pool *pool, const char *path, struct tm_folder *folder, struct tm_error *error);

/* Whether a file that an entry lists is there, and has content. */
bool tm_folder_has_file(const struct tm_folder *folder, const char *relative);
/* Whether the files of the entry are all there, and are the ones that it describes. */
bool tm_folder_holds(const struct tm_folder *folder, const struct tm_entry *entry);
/* Whether the recording of a new entry has this stored file already, as when it comes back to a name that it had. */
bool tm_folder_stores(const struct tm_folder *folder, struct tm_pool *scratch, const struct tm_entry *entry,
                      const char *part_name, const char *relative);
/* The entry of that name, in `pool`. False unless it has a result. */
bool tm_folder_result(const struct tm_folder *folder, const char *name, struct tm_pool *pool, struct tm_entry *entry);

/* The entry, in `pool`, that counts for the recording of a new one, if the new one is to count in its place: it is of a
 * longer piece, is computed more truly, or is made with `redo`. `kinship` is how the new one stands to it. */
bool tm_folder_superseded(const struct tm_folder *folder, const struct tm_entry *entry, bool redo, struct tm_pool *pool,
                          struct tm_entry *superseded, enum tm_kinship *kinship);

/* Frees a name for another recording. Its result and outputs move to a name of their own, unless it is a copy that
 * adds nothing. `unfinished`, a failed entry of that name, stands in their place until the new result is recorded. */
bool tm_folder_make_way(struct tm_folder *folder, struct tm_pool *scratch, const struct tm_entry *unfinished,
                        struct tm_error *error);

enum tm_recorded {
    TM_RECORDED,
    TM_KEPT_RESULT, /* The new entry has no result, and the one of its name has. */
    TM_KEPT_LONGER, /* The new entry is of a shorter piece of the recording. */
};

/* Appends the entry, unless that would lose a result. The outputs of the one that it replaces become its
 * `earlier_outputs` if the recording is the same; other files go when the folder is compacted. With `redo`, it takes
 * precedence over the other lines of its recording. */
bool tm_folder_record(struct tm_folder *folder, struct tm_pool *scratch, struct tm_entry *entry, bool redo,
                      enum tm_recorded *recorded, struct tm_error *error);

/* As tm_manifest_compact. The last run to end also clears up after the others. It takes the manifest's lock and keeps
 * it, so that no other run records an entry or merges while this one merges. */
bool tm_folder_compact(struct tm_folder *folder, struct tm_error *error);
