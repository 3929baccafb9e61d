/* likeness.h: recognizes a recording by what its entry says of it. Results from version 1 of the manifest have no
 * fingerprint, and their inputs may be gone, so this stands in wherever one of two entries lacks one. */
#pragma once

#include "fleet/store/entry.h"
#include "io/fingerprint.h"

/* How the recording of `one` stands to that of `other`. In doubt they are different, so that no result is hidden. */
enum tm_kinship tm_compare_likeness(const struct tm_entry *one, const struct tm_entry *other);
/* A copy in `pool` with only those texts and lists by which a recording is recognized. */
struct tm_entry tm_entry_identity(struct tm_pool *pool, const struct tm_entry *entry);
/* Two entries that are not different have a key in common. None is also a key of a fingerprint. */
tm_strings tm_likeness_keys(struct tm_pool *pool, const struct tm_entry *entry);
