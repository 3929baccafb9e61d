/* packer.h: compresses an output piece by piece, on the second thread while the next piece is made.
 * The bytes depend on the pieces alone, and not on the number of cores. */
#pragma once

#include "base/text.h"

enum tm_packing { TM_PACK_NONE, TM_PACK_GZIP, TM_PACK_ZSTD };

struct tm_packer;

/* `packing` is not TM_PACK_NONE. `emit` gets the compressed bytes in order, always on the calling thread. */
struct tm_packer *tm_packer_create(struct tm_pool *pool, enum tm_packing packing,
                                   void (*emit)(void *context, const void *data, size_t size), void *context);
/* Takes the buffer of `piece`, which must be in the packer's pool, and leaves it an empty one, which may have no room.
 */
void tm_packer_add(struct tm_packer *packer, struct tm_text *piece);
/* Emits what the pieces so far have given. The compressor may still hold some of them back. */
void tm_packer_wait(struct tm_packer *packer);
/* Packs `bytes` at once and holds nothing back, so that an output that ends here unpacks to all that it was given. */
void tm_packer_flush(struct tm_packer *packer, struct tm_span bytes);
/* Adds the last piece, and emits all that is left. */
void tm_packer_finish(struct tm_packer *packer, struct tm_text *piece);
