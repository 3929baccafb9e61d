/* diagsession_chunks.h: unpacks a resource that Visual Studio has packed into a stream of a compound file.
 *
 * The stream is a series of chunks: the plain size (up to 1 MiB), the packed size, and blocks. A block is the CRC-32 of
 * its plain bytes, their size (up to 64 KiB), the CRC-32 of its packed bytes, their size, and XPRESS Huffman data.
 * All of these numbers have 32 bits. */
#pragma once

#include "io/source.h"

/* Whether the stream starts as such a series does. Takes nothing from it. */
bool tm_starts_with_chunk(struct tm_source *packed);
/* Zeros stand for a damaged block, so that later ones keep their offsets, and the source's error tells of it at the
 * end. A damaged first block ends the source at once, since nothing could recognize what follows. */
struct tm_source *tm_source_of_chunks(struct tm_pool *pool, struct tm_source *packed);
