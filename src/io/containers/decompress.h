/* decompress.h: gzip, zstd, xz and bzip2 as sources.
 * The libraries are driven directly, since libarchive's filters drop the last bytes before a cut and skip gzip's
 * checksum. */
#pragma once

#include "io/sniff.h"

/* Unpacks `packed`, whose content is `kind`. Streams that follow each other are read as one. */
struct tm_source *tm_source_decompress(struct tm_pool *pool, struct tm_source *packed, enum tm_content kind);
