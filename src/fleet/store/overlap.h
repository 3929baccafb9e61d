/* overlap.h: finds the recordings that several folders share. Of each, the longest piece counts, and among equals the
 * one that was added first. Within one folder, copies.h has decided that already. */
#pragma once

#include "fleet/store/entry.h"

struct tm_overlap;

/* It lives as long as `pool`. */
struct tm_overlap *tm_overlap_make(struct tm_pool *pool);
/* `folder` is any number that tells the folders apart. The entry may be destroyed afterwards. */
void tm_overlap_add(struct tm_overlap *overlap, size_t folder, const struct tm_entry *entry);
/* Whether an entry of another folder counts in place of the one with this name. */
bool tm_overlap_is_repeat(const struct tm_overlap *overlap, struct tm_pool *scratch, size_t folder, const char *name);
