/* xpress.c: plain LZ77. Nearly every byte of a compressed ETL passes through this loop, so it takes literals a run
 * at a time and copies in fixed widths. */
#include "io/containers/xca/match.h"

/* Unused flags stand at the top of a word, with one set bit behind them, so that a run of zeros always ends. */
#define NO_FLAGS (UINT64_C(1) << 63)

/* The length of a match whose three bits are all set. `spare` is 0, or 16 plus the half byte that is left over. */
static inline size_t read_long_length(struct tm_cursor *in, unsigned *spare)
{
    unsigned nibble = *spare & 15;
    if (*spare) {
        *spare = 0;
    } else {
        unsigned both = tm_read_u8(in);
        nibble = both & 15;
        *spare = 16 | both >> 4;
    }
    if (nibble < 15)
        return nibble + 10;
    size_t length = tm_read_u8(in);
    if (length < 255)
        return length + 25;
    length = tm_read_u16(in);
    if (!length)
        length = tm_read_u32(in);
    if (length < 22)
        tm_cursor_fail(in);
    return length + 3;
}

size_t tm_unpack_xpress(struct tm_span packed, uint8_t *out, size_t size)
{
    struct tm_cursor in = tm_cursor_over(packed, 0);
    uint64_t flags = NO_FLAGS;
    unsigned spare = 0;
    size_t made = 0;
    while (made < size) {
        size_t run = (size_t)__builtin_clzll(flags);
        if (__builtin_expect(run > tm_left(&in), 0)) {
            memcpy(out + made, in.at, tm_left(&in));
            made += tm_left(&in);
            break;
        }
        /* An empty input may have no slack behind it. */
        if (tm_left(&in))
            memcpy(out + made, in.at, 32);
        tm_skip(&in, run);
        made += run;
        flags <<= run;
        if (flags == NO_FLAGS) {
            flags = (uint64_t)tm_read_u32(&in) << 32 | UINT64_C(1) << 31;
            if (in.failed)
                break;
            continue;
        }
        flags <<= 1;

        unsigned match = tm_read_u16(&in);
        size_t distance = (match >> 3) + 1;
        size_t length = (match & 7) == 7 ? read_long_length(&in, &spare) : (match & 7) + 3;
        if (__builtin_expect(in.failed || distance > made || made >= size, 0))
            break;
        if (length > size - made)
            length = size - made;
        tm_copy_match(out + made, distance, length);
        made += length;
    }
    return made < size ? made : size;
}
