/* test_unpack_peers.c: XPRESS Huffman and LZNT1 against outside code. wimlib packs inputs of one block, and libfwnt
 * reads the streams that are drawn at random here, which reach what no compressor at hand writes. */
#include <libfwnt.h>
#include <wimlib.h>

#include "base/text.h"
#include "io/containers/xca/unpack.h"
#include "support.h"

enum { ROUNDS = 150, BLOCK = 65536, SYMBOLS = 512, LONGEST_CODE = 15, CHUNK = 4096, SHORTEST_MATCH = 3 };

typedef size_t unpacker(struct tm_span packed, uint8_t *out, size_t size);
typedef int peer_unpacker(const uint8_t *packed, size_t packed_size, uint8_t *out, size_t *size, libfwnt_error_t **);

struct sample {
    struct tm_text plain, packed;
};

static struct sample start_sample(struct tm_pool *parent)
{
    struct tm_pool *pool = tm_pool_child(parent);
    return (struct sample){.plain.pool = pool, .packed.pool = pool};
}

static void check_ours(unpacker *unpack, struct sample *sample)
{
    size_t size = sample->plain.size;
    uint8_t *out = tm_alloc(sample->plain.pool, size + TM_UNPACK_SLACK, 1);
    tm_text_reserve(&sample->packed, TM_UNPACK_SLACK);
    assert_int_equal(unpack(tm_text_span(&sample->packed), out, size), size);
    assert_true(memcmp(out, sample->plain.data, size) == 0);
}

static void check_peer(peer_unpacker *unpack, const struct sample *sample)
{
    size_t size = sample->plain.size;
    uint8_t *out = tm_alloc(sample->plain.pool, size, 1);
    assert_int_equal(unpack((const uint8_t *)sample->packed.data, sample->packed.size, out, &size, NULL), 1);
    assert_int_equal(size, sample->plain.size);
    assert_true(memcmp(out, sample->plain.data, size) == 0);
}

static void repeat(struct tm_text *plain, size_t distance, size_t length)
{
    for (size_t i = 0; i < length; i++)
        tm_put_char(plain, plain->data[plain->size - distance]);
}

static void put_u16(struct tm_text *out, size_t value)
{
    tm_put_char(out, (char)(value & 0xFF));
    tm_put_char(out, (char)(value >> 8));
}

static void set_u16(struct tm_text *out, size_t at, size_t value)
{
    out->data[at] = (char)(value & 0xFF);
    out->data[at + 1] = (char)(value >> 8 & 0xFF);
}

/* From 1 to `most`, with small numbers about as likely as large ones. */
static size_t random_size(uint64_t *seed, size_t most)
{
    size_t bound = (size_t)2 << random_below(seed, 16);
    return 1 + random_below(seed, TM_MIN(bound, most));
}

POOL_TEST(huffman_reads_what_wimlib_packs)
{
    uint64_t seed = 1;
    unsigned packed_ones = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct sample sample = start_sample(pool);
        size_t size = round % 3 ? 1000 + random_below(&seed, BLOCK - 1000) : BLOCK;
        size_t longest = random_size(&seed, BLOCK), literals_per_match = random_size(&seed, 200);
        while (sample.plain.size < size) {
            tm_put_char(&sample.plain, (char)random_size(&seed, 256));
            if (!random_below(&seed, literals_per_match))
                repeat(&sample.plain, random_size(&seed, sample.plain.size), random_size(&seed, longest));
        }
        sample.plain.size = size;
        struct wimlib_compressor *compressor;
        unsigned level = 10 + 25 * (round % 4); /* greedy, lazy and near-optimal parsing */
        assert_int_equal(wimlib_create_compressor(WIMLIB_COMPRESSION_TYPE_XPRESS, BLOCK, level, &compressor), 0);
        tm_text_reserve(&sample.packed, 2 * size);
        sample.packed.size = wimlib_compress(sample.plain.data, size, sample.packed.data, 2 * size, compressor);
        wimlib_free_compressor(compressor);
        if (sample.packed.size) {
            check_ours(tm_unpack_xpress_huffman, &sample);
            packed_ones++;
        }
        tm_pool_destroy(sample.plain.pool);
    }
    assert_true(packed_ones > ROUNDS * 9 / 10);
}

struct code {
    unsigned length[SYMBOLS], bits[SYMBOLS];
};

/* A complete canonical code of a random shape, in which every symbol has a place. */
static void draw_code(uint64_t *seed, struct code *code)
{
    code->length[0] = 0;
    for (unsigned count = 1; count < SYMBOLS;) {
        size_t leaf = random_below(seed, count);
        if (code->length[leaf] < LONGEST_CODE)
            code->length[count++] = ++code->length[leaf];
    }
    unsigned next = 0;
    for (unsigned length = 1; length <= LONGEST_CODE; length++, next *= 2)
        for (unsigned symbol = 0; symbol < SYMBOLS; symbol++)
            if (code->length[symbol] == length)
                code->bits[symbol] = next++;
}

/* Two words are set aside ahead of the bytes of long lengths, since a reader has fetched that many. */
struct bit_writer {
    struct tm_text *out;
    size_t word_at, next_word_at;
    unsigned word, count;
};

static size_t set_word_aside(struct tm_text *out)
{
    put_u16(out, 0);
    return out->size - 2;
}

static void put_bits(struct bit_writer *writer, size_t value, unsigned count)
{
    while (count--) {
        if (writer->count == 16) {
            *writer = (struct bit_writer){
                .out = writer->out, .word_at = writer->next_word_at, .next_word_at = set_word_aside(writer->out)};
        }
        writer->word |= (unsigned)(value >> count & 1) << (15 - writer->count++);
        set_u16(writer->out, writer->word_at, writer->word);
    }
}

static void put_huffman_match(struct bit_writer *writer, const struct code *code, size_t distance, size_t length)
{
    unsigned distance_bits = 31 - (unsigned)__builtin_clz((unsigned)distance);
    size_t extra = length - SHORTEST_MATCH;
    size_t symbol = 256 + 16 * distance_bits + TM_MIN(extra, 15);
    put_bits(writer, code->bits[symbol], code->length[symbol]);
    if (extra >= 15)
        tm_put_char(writer->out, (char)TM_MIN(extra - 15, 255));
    if (extra >= 15 + 255)
        put_u16(writer->out, extra);
    put_bits(writer, distance, distance_bits);
}

/* Its matches may start in earlier blocks. */
static void draw_huffman_block(uint64_t *seed, struct sample *sample, size_t size)
{
    struct code code;
    draw_code(seed, &code);
    for (unsigned symbol = 0; symbol < SYMBOLS; symbol += 2)
        tm_put_char(&sample->packed, (char)(code.length[symbol] | code.length[symbol + 1] << 4));
    struct bit_writer writer = {.out = &sample->packed};
    writer.word_at = set_word_aside(writer.out);
    writer.next_word_at = set_word_aside(writer.out);
    struct tm_text *plain = &sample->plain;
    size_t longest = random_size(seed, BLOCK);
    for (size_t end = plain->size + size; plain->size < end;) {
        size_t length = SHORTEST_MATCH - 1 + random_size(seed, longest);
        if (plain->size && length <= end - plain->size && random_below(seed, 2)) {
            size_t distance = random_size(seed, TM_MIN(plain->size, BLOCK - 1));
            put_huffman_match(&writer, &code, distance, length);
            repeat(plain, distance, length);
        } else {
            size_t literal = random_below(seed, 256);
            put_bits(&writer, code.bits[literal], code.length[literal]);
            tm_put_char(plain, (char)literal);
        }
    }
}

POOL_TEST(huffman_agrees_with_libfwnt)
{
    uint64_t seed = 2;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct sample sample = start_sample(pool);
        for (unsigned full = 0; full < round % 3; full++)
            draw_huffman_block(&seed, &sample, BLOCK);
        draw_huffman_block(&seed, &sample, random_size(&seed, BLOCK));
        check_ours(tm_unpack_xpress_huffman, &sample);
        check_peer(libfwnt_lzxpress_huffman_decompress, &sample);
        tm_pool_destroy(sample.plain.pool);
    }
}

/* A literal or a match. True for a match. `made` and `left` count the bytes of the chunk. */
static bool draw_lznt1_token(uint64_t *seed, struct sample *sample, size_t made, size_t left)
{
    unsigned distance_bits = 4;
    while (made > (size_t)1 << distance_bits)
        distance_bits++;
    unsigned length_bits = 16 - distance_bits;
    size_t length = SHORTEST_MATCH - 1 + random_size(seed, (size_t)1 << length_bits);
    bool is_match = made && length <= left && random_below(seed, 8) < 3;
    if (is_match) {
        size_t distance = random_size(seed, made);
        put_u16(&sample->packed, (distance - 1) << length_bits | (length - SHORTEST_MATCH));
        repeat(&sample->plain, distance, length);
    } else {
        char literal = (char)random_below(seed, 256);
        tm_put_char(&sample->packed, literal);
        tm_put_char(&sample->plain, literal);
    }
    return is_match;
}

static void draw_lznt1_chunk(uint64_t *seed, struct sample *sample, size_t size)
{
    enum { SIGNATURE = 0x3000, COMPRESSED = 0x8000 };
    struct tm_text *plain = &sample->plain, *packed = &sample->packed;
    size_t head_at = set_word_aside(packed), start = plain->size, end = start + size;
    while (plain->size < end) {
        size_t flags_at = packed->size;
        unsigned flags = 0;
        tm_put_char(packed, 0);
        for (unsigned bit = 0; bit < 8 && plain->size < end; bit++)
            flags |= (unsigned)draw_lznt1_token(seed, sample, plain->size - start, end - plain->size) << bit;
        packed->data[flags_at] = (char)flags;
    }
    size_t body_at = head_at + 2;
    bool is_stored = packed->size - body_at > CHUNK || !random_below(seed, 5);
    if (is_stored) {
        packed->size = body_at;
        tm_put_bytes(packed, plain->data + start, size);
    }
    set_u16(packed, head_at, SIGNATURE | (is_stored ? 0 : COMPRESSED) | (packed->size - body_at - 1));
}

POOL_TEST(lznt1_agrees_with_libfwnt)
{
    uint64_t seed = 3;
    for (unsigned round = 0; round < 10 * ROUNDS; round++) {
        struct sample sample = start_sample(pool);
        for (unsigned full = 0; full < round % 4; full++)
            draw_lznt1_chunk(&seed, &sample, CHUNK);
        draw_lznt1_chunk(&seed, &sample, random_size(&seed, CHUNK));
        check_ours(tm_unpack_lznt1, &sample);
        check_peer(libfwnt_lznt1_decompress, &sample);
        tm_pool_destroy(sample.plain.pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(huffman_reads_what_wimlib_packs),
        cmocka_unit_test(huffman_agrees_with_libfwnt),
        cmocka_unit_test(lznt1_agrees_with_libfwnt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
