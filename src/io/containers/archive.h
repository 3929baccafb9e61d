/* archive.h: the members of a zip, tar, 7z or cabinet file, through libarchive, and those of a compound file. */
#pragma once

#include "io/sniff.h"

struct tm_archive;

/* `encoding` is that of the members' text, and of names whose encoding the archive does not state. NULL is UTF-8. */
struct tm_archive *tm_archive_create(struct tm_pool *pool, struct tm_region region, enum tm_content kind,
                                     const char *encoding);

/* Opens the regular file with this number, counted from 0, and ends the use of the one before. Going forward is cheap;
 * going back starts over. The source and `name` (valid UTF-8, with forward slashes) live in `pool`.
 * NULL past the last member, and then `error->kind` is TM_ERROR_NONE unless the archive broke off. */
struct tm_source *tm_archive_open(struct tm_archive *archive, struct tm_pool *pool, size_t number, const char **name,
                                  struct tm_error *error);
/* Whether the name of the member last opened was not valid text, so that bytes of it are spelled as %8C. */
bool tm_archive_name_is_garbled(const struct tm_archive *archive);
