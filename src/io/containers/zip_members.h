/* zip_members.h: unpacks a zip's members without libarchive, which lists them but does not give out their packed bytes.
 */
#pragma once

#include "io/source.h"

enum tm_zip_method { TM_ZIP_DEFLATE = 8, TM_ZIP_DEFLATE64 = 9 };

/* Finds the zip's members of one method, in one reading of its directory. */
struct tm_zip_list *tm_zip_list(struct tm_pool *pool, struct tm_region zip, enum tm_zip_method method);
/* The `index`th of the Deflate64 members, by position. Its source fails if that cannot be found. */
struct tm_source *tm_zip_deflate64_member(struct tm_pool *pool, const struct tm_zip_list *list, size_t index);
/* Inflates into `out` the Deflate member whose packed bytes begin at `start`. That is over twice as fast as a stream.
 * False unless it has `size` bytes and the right checksum; only a stream can tell what is wrong, and keep the rest. */
bool tm_zip_inflate_member(struct tm_pool *pool, const struct tm_zip_list *list, uint64_t start, uint8_t *out,
                           size_t size);
