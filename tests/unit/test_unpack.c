/* test_unpack.c: the three compressions, on streams worked out from the format and on damaged copies of them. */
#include <stdlib.h>

#include "io/containers/xca/unpack.h"
#include "support.h"

#define BYTES(literal) ((struct tm_span){(const uint8_t *)(literal), sizeof(literal) - 1})

typedef size_t unpacker(struct tm_span packed, uint8_t *out, size_t size);

/* Blocks of exactly the promised size let a sanitized build see any step beyond the slack. */
static size_t unpack_checked(unpacker *unpack, struct tm_span packed, size_t size, const char *period)
{
    uint8_t *in = calloc(packed.size + TM_UNPACK_SLACK, 1);
    uint8_t *out = malloc(size + TM_UNPACK_SLACK);
    memcpy(in, packed.data, packed.size);
    size_t made = unpack((struct tm_span){in, packed.size}, out, size);
    assert_true(made <= size);
    size_t length = period ? strlen(period) : 0;
    for (size_t i = 0; length && i < made; i++)
        assert_int_equal(out[i], period[i % length]);
    free(in);
    free(out);
    return made;
}

/* `packed` holds `size` bytes of `period` repeated. A cut copy must give the start of that; a flipped one, no fault. */
static void check(unpacker *unpack, struct tm_span packed, size_t size, const char *period)
{
    assert_int_equal(unpack_checked(unpack, packed, size, period), size);
    for (size_t cut = 0; cut < packed.size; cut++)
        unpack_checked(unpack, (struct tm_span){packed.data, cut}, size, period);
    uint64_t seed = size;
    uint8_t flipped[1024];
    for (unsigned i = 0; i < 200; i++) {
        size_t less = random_below(&seed, size);
        assert_int_equal(unpack_checked(unpack, packed, less, period), less);
        memcpy(flipped, packed.data, packed.size);
        for (unsigned flips = 0; flips <= i % 4; flips++)
            flipped[random_below(&seed, packed.size)] ^= (uint8_t)(1U << random_below(&seed, 8));
        unpack_checked(unpack, (struct tm_span){flipped, packed.size}, size, NULL);
    }
}

static void xpress_reads_literals_and_every_form_of_length(void **state)
{
    check(tm_unpack_xpress, BYTES("\x3F\0\0\0abcdefghijklmnopqrstuvwxyz"), 26, "abcdefghijklmnopqrstuvwxyz");
    check(tm_unpack_xpress, BYTES("\0\0\0\0xyxyxyxyxyxyxyxyxyxyxyxyxyxyxyxy\xFF\xFF\xFF\x7Fx"), 33, "xy");
    check(tm_unpack_xpress, BYTES("\xFF\xFF\xFF\x1Fxyz\x12\0"), 8, "xyz");
    check(tm_unpack_xpress, BYTES("\xFF\xFF\xFF\x1Fxyz\x17\0\x52\x17\0"), 3 + 12 + 15, "xyz");
    check(tm_unpack_xpress, BYTES("\xFF\xFF\xFF\x1Fxyz\x17\0\x0F\x05"), 33, "xyz");
    check(tm_unpack_xpress, BYTES("\xFF\xFF\xFF\x1Fxyz\x17\0\x0F\xFF\x26\x01"), 300, "xyz");
    check(tm_unpack_xpress, BYTES("\xFF\xFF\xFF\x1Fxyz\x17\0\x0F\xFF\0\0\0\0\x01\0"), 65542, "xyz");
}

static void matches_overlap_their_output_at_any_distance(void **state)
{
    for (unsigned distance = 1; distance < 32; distance++) {
        char period[32] = {0};
        for (unsigned i = 0; i < distance; i++)
            period[i] = (char)('A' + i);
        uint8_t packed[40];
        uint32_t flags = UINT32_MAX >> distance;
        memcpy(packed, &flags, 4);
        memcpy(packed + 4, period, distance);
        memcpy(packed + 4 + distance, (uint8_t[]){(uint8_t)((distance - 1) << 3 | 7), 0, 15, 75}, 4);
        check(tm_unpack_xpress, (struct tm_span){packed, distance + 8}, distance + 100, period);
    }
}

static void lznt1_reads_stored_and_compressed_chunks(void **state)
{
    check(tm_unpack_lznt1, BYTES("\x02\x30xyz\0\0"), 3, "xyz");
    check(tm_unpack_lznt1, BYTES("\x05\xB0\x08xyz\x26\x21"), 300, "xyz");
    /* The distance takes four bits after 16 bytes, and five after 17. */
    check(tm_unpack_lznt1, BYTES("\x06\xB0\x0Cxy\x0B\x10\x01\xF0"), 20, "xy");
    check(tm_unpack_lznt1, BYTES("\x06\xB0\x0Cxy\x0C\x10\x01\x78"), 21, "xy");
    check(tm_unpack_lznt1, BYTES("\x04\xB0\x04xy\xFB\x1F\x01\x30xy"), 4098, "xy");
}

static void lznt1_fills_a_short_chunk_with_zeros(void **state)
{
    uint8_t packed[6 + TM_UNPACK_SLACK] = {0, 0x30, 'x', 0, 0x30, 'y'};
    uint8_t expected[4097] = {'x', [4096] = 'y'};
    uint8_t out[sizeof expected + TM_UNPACK_SLACK];
    memset(out, 0xFF, sizeof out);
    assert_int_equal(tm_unpack_lznt1((struct tm_span){packed, 6}, out, sizeof expected), sizeof expected);
    assert_memory_equal(out, expected, sizeof expected);
}

/* Writes a block in which x, y, z and "a long match from 2 or 3 back" have codes of two bits. */
static size_t put_block(uint8_t *to, struct tm_span stream)
{
    memset(to, 0, 256);
    to['x' / 2] = 0x22;
    to['z' / 2] = 0x02;
    to[0x11F / 2] = 0x20;
    memcpy(to + 256, stream.data, stream.size);
    return 256 + stream.size;
}

static void huffman_reads_long_lengths_and_matches_into_an_earlier_block(void **state)
{
    uint8_t packed[600];
    size_t size = put_block(packed, BYTES("\x80\x1B\0\0\xFF\x26\x01"));
    check(tm_unpack_xpress_huffman, (struct tm_span){packed, size}, 300, "xyz");
    size = put_block(packed, BYTES("\x80\x1B\0\0\xFF\xFA\xFF"));
    size += put_block(packed + size, BYTES("\0\xE0\0\0\x02"));
    check(tm_unpack_xpress_huffman, (struct tm_span){packed, size}, 65536 + 20, "xyz");
}

static void huffman_reads_codes_of_fifteen_bits(void **state)
{
    /* Symbols 2 to 15 have 1 to 14 bits, which leaves the last two codes for x and y. */
    uint8_t packed[262] = {0,    0x21, 0x43, 0x65, 0x87, 0xA9, 0xCB, 0xED, ['x' / 2] = 0xFF, [256] = 0xFD,
                           0xFF, 0xFC, 0xFF};
    check(tm_unpack_xpress_huffman, (struct tm_span){packed, sizeof packed}, 2, "xy");
}

static void damage_ends_the_output(void **state)
{
    assert_int_equal(unpack_checked(tm_unpack_xpress, BYTES("\xFF\xFF\xFF\x1Fxyz\x18\0"), 9, "xyz"), 3);
    assert_int_equal(unpack_checked(tm_unpack_xpress, BYTES("\xFF\xFF\xFF\x1Fxyz\x17\0\x0F\xFF\x15\0"), 9, "xyz"), 3);
    assert_int_equal(unpack_checked(tm_unpack_lznt1, BYTES("\x05\xB0\x08xyz\0\x30"), 9, "xyz"), 3);
    uint8_t packed[300];
    struct tm_span block = {packed, put_block(packed, BYTES("\0\x38\0\0\0"))};
    assert_int_equal(unpack_checked(tm_unpack_xpress_huffman, block, 9, "x"), 1);
    packed[0] = 0x11; /* more codes than there is room for */
    assert_int_equal(unpack_checked(tm_unpack_xpress_huffman, block, 9, NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(xpress_reads_literals_and_every_form_of_length),
        cmocka_unit_test(matches_overlap_their_output_at_any_distance),
        cmocka_unit_test(lznt1_reads_stored_and_compressed_chunks),
        cmocka_unit_test(lznt1_fills_a_short_chunk_with_zeros),
        cmocka_unit_test(huffman_reads_long_lengths_and_matches_into_an_earlier_block),
        cmocka_unit_test(huffman_reads_codes_of_fifteen_bits),
        cmocka_unit_test(damage_ends_the_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
