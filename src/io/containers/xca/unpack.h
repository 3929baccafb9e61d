/* unpack.h: the three compressions of Microsoft's MS-XCA, as ETL buffers and .diagsession files use them. */
#pragma once

#include "base/cursor.h"

/* The fast paths may read this far past the input and write this far past the output; the caller provides the room. */
enum { TM_UNPACK_SLACK = 64 };

/* Each unpacks until `size` bytes are made, the input ends or it is found damaged, and returns how many are valid.
 * They allocate nothing and keep no state, so any thread may call them. */
size_t tm_unpack_xpress(struct tm_span packed, uint8_t *out, size_t size);
size_t tm_unpack_xpress_huffman(struct tm_span packed, uint8_t *out, size_t size);
size_t tm_unpack_lznt1(struct tm_span packed, uint8_t *out, size_t size);
