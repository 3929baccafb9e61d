#include "io/containers/diagsession_chunks.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/vec.h"
#include "io/containers/xca/unpack.h"

enum { CHUNK_HEAD = 8, BLOCK_HEAD = 16, LARGEST_CHUNK = 1 << 20, LARGEST_BLOCK = 1 << 16 };
/* No code has more than 15 bits, so packing cannot double a full block. */
enum { LARGEST_PACKED_CHUNK = 2 * LARGEST_CHUNK, LARGEST_PACKED_BLOCK = 2 * LARGEST_BLOCK };

struct chunk {
    uint32_t plain_size, packed_size;
};

struct block {
    uint32_t plain_checksum, plain_size, packed_checksum, packed_size;
};

struct chunks {
    struct tm_source *packed;
    struct chunk left;       /* of the current chunk */
    uint64_t offset;         /* of the next block, in the plain bytes */
    uint64_t lost;           /* how many plain bytes were replaced by zeros */
    uint64_t first_lost;     /* the offset of the first of those */
    struct tm_cursor unread; /* of `out` */
    uint8_t in[LARGEST_PACKED_BLOCK + TM_UNPACK_SLACK];
    uint8_t out[LARGEST_BLOCK + TM_UNPACK_SLACK];
};

enum outcome { SOUND, DAMAGED, CUT, ENDED };

static bool read_chunk_head(struct tm_cursor *in, struct chunk *chunk)
{
    chunk->plain_size = tm_read_u32(in);
    chunk->packed_size = tm_read_u32(in);
    return chunk->plain_size && chunk->plain_size <= LARGEST_CHUNK && chunk->packed_size > BLOCK_HEAD &&
           chunk->packed_size <= LARGEST_PACKED_CHUNK;
}

/* False unless the block fits in what is left of its chunk. */
static bool read_block_head(struct tm_cursor *in, struct chunk left, struct block *block)
{
    block->plain_checksum = tm_read_u32(in);
    block->plain_size = tm_read_u32(in);
    block->packed_checksum = tm_read_u32(in);
    block->packed_size = tm_read_u32(in);
    return block->plain_size && block->plain_size <= TM_MIN(left.plain_size, LARGEST_BLOCK) && block->packed_size &&
           block->packed_size <= LARGEST_PACKED_BLOCK && BLOCK_HEAD + block->packed_size <= left.packed_size;
}

bool tm_starts_with_chunk(struct tm_source *packed)
{
    struct tm_cursor in = tm_cursor_over(tm_source_peek(packed, CHUNK_HEAD + BLOCK_HEAD), 0);
    struct chunk chunk;
    struct block block;
    return read_chunk_head(&in, &chunk) && read_block_head(&in, chunk, &block);
}

/* Passes over the rest of the chunk before it, which only damage leaves. */
static enum outcome start_chunk(struct chunks *self)
{
    size_t rest = self->left.packed_size;
    struct tm_cursor in = tm_cursor_over(tm_source_peek(self->packed, rest + CHUNK_HEAD), 0);
    if (tm_left(&in) < rest + CHUNK_HEAD)
        return tm_left(&in) == rest ? ENDED : CUT;
    tm_read_span(&in, rest);
    bool is_sound = read_chunk_head(&in, &self->left);
    tm_source_take(self->packed, rest + CHUNK_HEAD);
    return is_sound ? SOUND : DAMAGED;
}

/* From `in` to `out`. Equal checksums and sizes mean that the block is not packed. */
static bool unpack_block(struct chunks *self, struct block block)
{
    if (crc32(0, self->in, block.packed_size) != block.packed_checksum)
        return false;
    if (block.packed_checksum == block.plain_checksum && block.packed_size == block.plain_size) {
        memcpy(self->out, self->in, block.plain_size);
        return true;
    }
    size_t made = tm_unpack_xpress_huffman((struct tm_span){self->in, block.packed_size}, self->out, block.plain_size);
    return made == block.plain_size && crc32(0, self->out, block.plain_size) == block.plain_checksum;
}

/* Says in `size` how many plain bytes the block stands for. A head that is damaged stays unread, so it costs the rest
 * of its chunk. */
static enum outcome read_block(struct chunks *self, uint32_t *size)
{
    *size = TM_MIN(self->left.plain_size, LARGEST_BLOCK);
    if (self->left.packed_size < BLOCK_HEAD)
        return DAMAGED;
    struct tm_cursor head = tm_cursor_over(tm_source_peek(self->packed, BLOCK_HEAD), 0);
    struct block block;
    if (!read_block_head(&head, self->left, &block))
        return head.failed ? CUT : DAMAGED;
    uint32_t stored = BLOCK_HEAD + block.packed_size;
    struct tm_span bytes = tm_source_peek(self->packed, stored);
    if (bytes.size < stored)
        return CUT;
    memcpy(self->in, bytes.data + BLOCK_HEAD, block.packed_size);
    tm_source_take(self->packed, stored);
    self->left.packed_size -= stored;
    if (!unpack_block(self, block))
        return DAMAGED;
    *size = block.plain_size;
    return SOUND;
}

static void explain_end(const struct chunks *self, enum outcome outcome, struct tm_error *error)
{
    if (self->lost)
        tm_error_set(error, TM_ERROR_DAMAGED, self->first_lost,
                     "blocks of a file in the .diagsession fail their checksums, so %" PRIu64
                     " of its bytes are lost%s",
                     self->lost, outcome == ENDED && !self->packed->error.kind ? "" : ", and so is its end");
    else if (outcome == DAMAGED)
        tm_error_set(error, TM_ERROR_DAMAGED, self->offset, "a file in the .diagsession is damaged");
    else if (self->packed->error.kind)
        *error = self->packed->error;
    else if (outcome == CUT)
        tm_error_set(error, TM_ERROR_CUT, self->offset, "a file in the .diagsession is cut short");
}

/* Anything but SOUND ends the stream. */
static enum outcome refill(struct chunks *self)
{
    enum outcome outcome = self->left.plain_size ? SOUND : start_chunk(self);
    if (outcome != SOUND)
        return outcome;
    uint32_t size;
    outcome = read_block(self, &size);
    if (outcome == CUT || (outcome == DAMAGED && !self->offset))
        return outcome;
    if (outcome == DAMAGED) {
        memset(self->out, 0, size);
        if (!self->lost)
            self->first_lost = self->offset;
        self->lost += size;
    }
    self->left.plain_size -= size;
    self->offset += size;
    self->unread = tm_cursor_over((struct tm_span){self->out, size}, 0);
    return SOUND;
}

static size_t fill_from_chunks(struct tm_source *source, uint8_t *out, size_t room)
{
    struct chunks *self = source->state;
    enum outcome outcome = tm_left(&self->unread) ? SOUND : refill(self);
    if (outcome != SOUND) {
        explain_end(self, outcome, &source->error);
        return 0;
    }
    size_t size = TM_MIN(room, tm_left(&self->unread));
    tm_read_into(&self->unread, out, size);
    return size;
}

struct tm_source *tm_source_of_chunks(struct tm_pool *pool, struct tm_source *packed)
{
    struct chunks *self = TM_NEW(pool, struct chunks);
    self->packed = packed;
    return tm_source_create(pool, fill_from_chunks, self);
}
