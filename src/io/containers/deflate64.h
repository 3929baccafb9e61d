/* deflate64.h: zip method 9, which Windows Explorer uses for large files and libarchive lacks. */
#pragma once

#include "io/source.h"

/* Unpacks `packed`, and checks the result against `crc`. */
struct tm_source *tm_source_deflate64(struct tm_pool *pool, struct tm_source *packed, uint32_t crc);
