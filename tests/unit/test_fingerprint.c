#include "support.h"

#include "base/text.h"
#include "decode/etl/etl.h"
#include "io/fingerprint.h"
#include "io/spool.h"

static struct tm_text noise(struct tm_pool *pool, uint64_t seed, size_t size)
{
    struct tm_text bytes = {.pool = pool};
    while (bytes.size < size)
        tm_put_char(&bytes, (char)random_below(&seed, 256));
    return bytes;
}

/* A reader takes `taken` bytes, and leaves the rest. */
static const char *print_after(struct tm_pool *pool, const struct tm_text *bytes, size_t size, bool is_whole,
                               size_t taken)
{
    struct tm_source *source = tm_source_of_bytes(pool, (struct tm_span){(const uint8_t *)bytes->data, size});
    tm_source_peek(source, 20);
    struct tm_hasher *hasher = tm_hasher_watch(source);
    tm_source_read(source, tm_alloc(pool, taken + 1, 1), taken);
    return tm_hasher_finish(pool, hasher, is_whole);
}

static const char *print(struct tm_pool *pool, const struct tm_text *bytes, size_t size, bool is_whole)
{
    return print_after(pool, bytes, size, is_whole, 0);
}

static bool is_found(struct tm_pool *pool, const char *sought, const char *filed)
{
    tm_strings search = tm_fingerprint_search_keys(pool, sought), filing = tm_fingerprint_filing_keys(pool, filed);
    TM_EACH(const char *, one, &search)
        TM_EACH(const char *, other, &filing)
            if (strcmp(*one, *other) == 0)
                return true;
    return false;
}

static void assert_shorter(struct tm_pool *pool, const char *piece, const char *of)
{
    assert_int_equal(tm_compare_fingerprints(piece, of), TM_KIN_SHORTER);
    assert_int_equal(tm_compare_fingerprints(of, piece), TM_KIN_LONGER);
    assert_true(is_found(pool, piece, of) && is_found(pool, of, piece));
}

/* Folders store this text, so it must never change. */
POOL_TEST(the_form_is_fixed)
{
    struct tm_text bytes = noise(pool, 1, 200);
    assert_string_equal(print(pool, &bytes, 200, true), "200-whole-947932e03e319813-a5fb68fb066a8546da");
}

POOL_TEST(the_way_of_reading_changes_nothing)
{
    struct tm_text bytes = noise(pool, 2, 700000);
    const char *unread = print(pool, &bytes, bytes.size, true);
    for (size_t taken = 1; taken < 2 * bytes.size; taken *= 7)
        assert_string_equal(print_after(pool, &bytes, bytes.size, true, taken), unread);
    assert_int_equal(tm_compare_fingerprints(unread, print(pool, &bytes, bytes.size, false)), TM_KIN_SAME);
}

POOL_TEST(every_cut_is_a_piece_of_every_longer_one)
{
    struct tm_text bytes = noise(pool, 3, 300000);
    uint64_t seed = 3;
    for (int round = 0; round < 100; round++) {
        size_t longer = 129 + random_below(&seed, (bytes.size - 129) >> (round % 10));
        size_t shorter = 128 + random_below(&seed, longer - 128);
        assert_shorter(pool, print(pool, &bytes, shorter, false), print(pool, &bytes, longer, round % 2));
    }
}

POOL_TEST(recordings_that_begin_alike_are_different)
{
    struct tm_text one = noise(pool, 4, 5000), other = noise(pool, 4, 5000);
    other.data[3990] ^= 1;
    const char *whole = print(pool, &one, 4000, true);
    assert_int_equal(tm_compare_fingerprints(whole, print(pool, &other, 4000, true)), TM_KIN_DIFFERENT);
    assert_int_equal(tm_compare_fingerprints(whole, print(pool, &other, 5000, true)), TM_KIN_DIFFERENT);
    assert_false(is_found(pool, whole, print(pool, &other, 5000, true)));
    assert_int_equal(tm_compare_fingerprints(print(pool, &one, 4500, false), print(pool, &other, 5000, true)),
                     TM_KIN_DIFFERENT);
    assert_int_equal(tm_compare_fingerprints(print(pool, &one, 4000, false), print(pool, &other, 4000, false)),
                     TM_KIN_DIFFERENT);
}

static const char *join(struct tm_pool *pool, const char *one, const char *other)
{
    tm_strings words = {0};
    TM_PUSH(pool, &words, one);
    TM_PUSH(pool, &words, other);
    return tm_fingerprint_join(pool, &words);
}

POOL_TEST(a_recording_that_lacks_a_file_is_shorter)
{
    struct tm_text user = noise(pool, 5, 900), kernel = noise(pool, 6, 900), stranger = noise(pool, 7, 900);
    const char *first = print(pool, &user, 900, true), *second = print(pool, &kernel, 900, true);
    const char *both = join(pool, first, second);
    assert_string_equal(join(pool, second, first), both);
    assert_shorter(pool, first, both);
    assert_shorter(pool, join(pool, first, print(pool, &kernel, 500, false)), both);
    assert_int_equal(tm_compare_fingerprints(join(pool, print(pool, &stranger, 900, true), second), both),
                     TM_KIN_DIFFERENT);
}

static const char *print_log(struct tm_pool *pool, const struct tm_text *bytes, size_t size)
{
    struct tm_spool spool = {.pool = pool};
    struct tm_region region;
    struct tm_error error;
    struct tm_source *source = tm_source_of_bytes(pool, (struct tm_span){(const uint8_t *)bytes->data, size});
    assert_true(tm_spool_region(&spool, source, &region, &error));
    return tm_etl_fingerprint(pool, region, true);
}

POOL_TEST(an_open_log_is_a_piece_of_the_closed_one)
{
    enum { BUFFER = 1024, SIZE = 8 * BUFFER, END_TIME_AT = 120, BUFFERS_WRITTEN_AT = 140, TICKS_AT = 88 };
    struct tm_text closed = noise(pool, 8, SIZE), open = noise(pool, 8, SIZE);
    memcpy(closed.data, &(uint32_t){BUFFER}, 4);
    memcpy(open.data, &(uint32_t){BUFFER}, 4);
    memset(open.data + END_TIME_AT, 0, 8);
    memset(open.data + BUFFERS_WRITTEN_AT, 0, 4);
    assert_shorter(pool, print_log(pool, &open, SIZE / 2), print_log(pool, &closed, SIZE));
    assert_shorter(pool, print_log(pool, &open, SIZE), print_log(pool, &closed, SIZE));
    open.data[TICKS_AT] ^= 1;
    assert_int_equal(tm_compare_fingerprints(print_log(pool, &open, BUFFER), print_log(pool, &closed, SIZE)),
                     TM_KIN_DIFFERENT);
}

POOL_TEST(other_text_is_different_from_everything)
{
    const char *const texts[] = {NULL, "", "12", "12-cut-", "12-cut-0123456789abcde-", "12-whole-0123456789abcdef"};
    for (size_t i = 0; i < TM_COUNT(texts); i++) {
        assert_int_equal(tm_compare_fingerprints(texts[i], texts[i]), TM_KIN_DIFFERENT);
        assert_int_equal(tm_fingerprint_filing_keys(pool, texts[i]).count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_form_is_fixed),
        cmocka_unit_test(the_way_of_reading_changes_nothing),
        cmocka_unit_test(every_cut_is_a_piece_of_every_longer_one),
        cmocka_unit_test(recordings_that_begin_alike_are_different),
        cmocka_unit_test(a_recording_that_lacks_a_file_is_shorter),
        cmocka_unit_test(an_open_log_is_a_piece_of_the_closed_one),
        cmocka_unit_test(other_text_is_different_from_everything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
