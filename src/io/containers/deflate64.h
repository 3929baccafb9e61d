/* deflate64.h: zip method 9, which Windows Explorer uses for large files and libarchive lacks. */
#pragma once

#include "io/source.h"

/* Unpacks `packed`, and checks the result against `crc`. */
struct tm_source *tm_source_deflate64(struct tm_pool *pool, struct tm_source *packed, uint32_t crc);
/* Finds the zip's members of that method, in one reading of its directory. */
struct tm_deflate64_list *tm_zip_list_deflate64(struct tm_pool *pool, struct tm_region zip);
/* The `index`th of those, by position. Its source fails if that cannot be found. */
struct tm_source *tm_zip_deflate64_member(struct tm_pool *pool, const struct tm_deflate64_list *list, size_t index);
