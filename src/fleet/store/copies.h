/* copies.h: which lines of the manifest hold one recording. One of them, the original, counts for all: that of the
 * longest piece, then one that is not shaped, that with the newest method, the latest --redo, the one that was there
 * first, and the first by name. This follows from the lines alone, so runs that never saw each other's results still
 * agree on it. */
#pragma once

#include "fleet/store/manifest.h"
#include "io/fingerprint.h"

/* How the recording of `one` stands to that of `other`. */
enum tm_kinship tm_entry_kinship(const struct tm_entry *one, const struct tm_entry *other);

/* Sets `original`, `next_copy` and `is_piece` in each line. It is the last step of loading. */
void tm_find_copies(struct tm_manifest *manifest);
/* The original that has the recording of a new entry, and how the entry stands to it. NULL if there is none. */
const struct tm_manifest_line *tm_find_original(const struct tm_manifest *manifest, struct tm_pool *scratch,
                                                const struct tm_entry *entry, enum tm_kinship *kinship);
/* Gives the original the label keys and stored parts that only its copy has. If the original has parts from a shorter
 * piece, those of a full copy replace them. */
void tm_absorb_copy(struct tm_pool *pool, struct tm_entry *original, const struct tm_entry *copy, bool is_piece);
