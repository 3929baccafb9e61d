/* lznt1.c: LZ77 in chunks of 4 KB that stand alone. */
#include "io/containers/xca/match.h"

enum { CHUNK_SIZE = 4096, CHUNK_COMPRESSED = 0x8000 };

/* Fills at most `size` bytes. `in` fails if the chunk is damaged. */
static size_t unpack_chunk(struct tm_cursor *in, uint8_t *out, size_t size)
{
    size_t made = 0;
    unsigned length_bits = 12;
    for (unsigned flags = 1; made < size && tm_left(in);) {
        if (flags == 1) {
            flags = 0x100U | tm_read_u8(in);
            continue;
        }
        bool is_match = flags & 1;
        flags >>= 1;
        if (!is_match) {
            out[made++] = tm_read_u8(in);
            continue;
        }
        /* The distance gets just the bits that it needs to reach the start of the chunk. */
        while (made > 0x10000U >> length_bits)
            length_bits--;
        unsigned match = tm_read_u16(in);
        size_t distance = (match >> length_bits) + 1;
        size_t length = (match & ((1U << length_bits) - 1)) + 3;
        if (in->failed || distance > made || length > CHUNK_SIZE - made) {
            tm_cursor_fail(in);
            break;
        }
        if (length > size - made)
            length = size - made;
        tm_copy_match(out + made, distance, length);
        made += length;
    }
    return made;
}

size_t tm_unpack_lznt1(struct tm_span packed, uint8_t *out, size_t size)
{
    struct tm_cursor in = tm_cursor_over(packed, 0);
    size_t made = 0;
    for (size_t start = 0; start < size; start += CHUNK_SIZE) {
        unsigned header = tm_read_u16(&in);
        if (!header)
            break;
        /* A short chunk that is not the last stands for one that ends in zeros. */
        memset(out + made, 0, start - made);
        size_t stored = (header & 0xFFF) + 1;
        struct tm_cursor chunk = tm_read_part(&in, stored < tm_left(&in) ? stored : tm_left(&in));
        size_t room = size - start < CHUNK_SIZE ? size - start : CHUNK_SIZE;
        if (header & CHUNK_COMPRESSED) {
            made = start + unpack_chunk(&chunk, out + start, room);
        } else {
            size_t length = room < tm_left(&chunk) ? room : tm_left(&chunk);
            tm_read_into(&chunk, out + start, length);
            made = start + length;
        }
        if (chunk.failed)
            break;
    }
    return made;
}
