#include "support.h"

#include <zlib.h>
#include <zstd.h>

#include "io/containers/packer.h"

static void collect(void *context, const void *data, size_t size)
{
    tm_put_bytes(context, data, size);
}

struct trial {
    struct tm_text plain, packed;
};

/* Small and large pieces, which take different ways, and then one of `last_size`. */
static struct trial *pack_pieces(struct tm_pool *pool, enum tm_packing packing, size_t last_size)
{
    const size_t sizes[] = {10, 200000, 0, 100000, 300, last_size};
    struct trial *trial = TM_NEW(pool, struct trial);
    trial->plain.pool = trial->packed.pool = pool;
    struct tm_packer *packer = tm_packer_create(pool, packing, collect, &trial->packed);
    struct tm_text piece = {.pool = pool};
    uint64_t seed = last_size;
    for (size_t i = 0; i < TM_COUNT(sizes); i++) {
        while (piece.size < sizes[i])
            tm_put_char(&piece, (char)random_below(&seed, 40));
        tm_put_bytes(&trial->plain, piece.data, piece.size);
        if (i + 1 < TM_COUNT(sizes))
            tm_packer_add(packer, &piece);
    }
    tm_packer_finish(packer, &piece);
    return trial;
}

static const size_t last_sizes[] = {0, 1, 131071, 131072, 300001};

POOL_TEST(gzip_is_one_member_with_the_right_checksum)
{
    for (size_t i = 0; i < TM_COUNT(last_sizes); i++) {
        struct trial *trial = pack_pieces(pool, TM_PACK_GZIP, last_sizes[i]);
        uint8_t *unpacked = tm_alloc(pool, trial->plain.size, 1);
        z_stream gzip = {.next_in = (uint8_t *)trial->packed.data,
                         .avail_in = (uInt)trial->packed.size,
                         .next_out = unpacked,
                         .avail_out = (uInt)trial->plain.size};
        assert_int_equal(inflateInit2(&gzip, 16 + MAX_WBITS), Z_OK);
        assert_int_equal(inflate(&gzip, Z_FINISH), Z_STREAM_END);
        assert_int_equal(gzip.avail_in, 0);
        assert_memory_equal(unpacked, trial->plain.data, trial->plain.size);
        inflateEnd(&gzip);
    }
}

POOL_TEST(zstd_unpacks_to_the_pieces)
{
    for (size_t i = 0; i < TM_COUNT(last_sizes); i++) {
        struct trial *trial = pack_pieces(pool, TM_PACK_ZSTD, last_sizes[i]);
        size_t size = trial->plain.size;
        uint8_t *unpacked = tm_alloc(pool, size, 1);
        assert_int_equal(ZSTD_decompress(unpacked, size, trial->packed.data, trial->packed.size), size);
        assert_memory_equal(unpacked, trial->plain.data, size);
    }
}

POOL_TEST(a_second_thread_changes_no_byte)
{
    struct trial *alone = pack_pieces(pool, TM_PACK_GZIP, 300001);
    tm_pool_allow_threads(pool, true);
    struct trial *beside = pack_pieces(pool, TM_PACK_GZIP, 300001);
    assert_int_equal(beside->packed.size, alone->packed.size);
    assert_memory_equal(beside->packed.data, alone->packed.data, alone->packed.size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gzip_is_one_member_with_the_right_checksum),
        cmocka_unit_test(zstd_unpacks_to_the_pieces),
        cmocka_unit_test(a_second_thread_changes_no_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
