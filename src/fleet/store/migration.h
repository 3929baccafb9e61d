/* migration.h: brings what earlier releases stored up to date. No other code knows of version 1 of the manifest.
 * It needs no input, and removes nothing. */
#pragma once

#include "fleet/store/manifest.h"

/* Gives an entry of version 1 what a current one has, and leaves any other as it is. Every line that is read passes
 * through here. It reads the entry's files in `folder` but writes nothing, so the parts may still be outputs. */
void tm_migrate_entry(struct tm_pool *pool, const char *folder, struct tm_entry *entry);

/* Release 0.1.0 kept only one hash of all options, from which the migration cannot always tell those that matter to a
 * merge. For such an entry, this says whether its run had exactly these settings, with or without --merge. */
bool tm_was_made_with(struct tm_pool *pool, const struct tm_entry *entry, const tm_strings *settings);

/* For a run that holds the lock and is about to write. Copies the parts that are outputs to TM_PARTS_FOLDER, where no
 * run overwrites them, then stores the migrated lines and loads them. Wherever it is stopped, each line is true, and
 * the next run finishes the work. */
bool tm_migrate_folder(struct tm_manifest *manifest, struct tm_error *error);
