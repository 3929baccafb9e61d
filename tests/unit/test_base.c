#include "support.h"

#include "base/clock.h"
#include "base/escape.h"
#include "base/radix_sort.h"
#include "base/table.h"

static void short_read_gives_zeros_and_keeps_its_offset(void **state)
{
    static const uint8_t bytes[] = {1, 0, 0, 0, 7, 0};
    struct tm_cursor in = tm_cursor_over((struct tm_span){bytes, sizeof bytes}, 100);
    assert_int_equal(tm_read_u32(&in), 1);
    assert_int_equal(tm_read_u32(&in), 0);
    assert_int_equal(tm_read_u8(&in), 0);
    struct tm_error error;
    assert_false(tm_cursor_check(&in, "it", &error));
    assert_int_equal(error.kind, TM_ERROR_DAMAGED);
    assert_int_equal(error.offset, 104);
}

static void count_release(void *count)
{
    ++*(int *)count;
}

static bool allocate_too_much(struct tm_pool *pool, void *count, struct tm_error *error)
{
    tm_pool_defer(tm_pool_child(pool), count_release, count);
    tm_alloc(pool, 2, 1 << 20);
    return true;
}

static void passing_the_limit_is_an_error_that_releases_everything(void **state)
{
    struct tm_pool *root = tm_pool_create(1 << 20);
    struct tm_error error;
    int released = 0;
    assert_false(tm_pool_try(root, allocate_too_much, &released, &error));
    assert_int_equal(error.kind, TM_ERROR_LIMIT);
    assert_int_equal(released, 1);
    assert_int_equal(tm_pool_headroom(root), 1 << 20);
    tm_pool_destroy(root);
}

POOL_TEST(tables_number_keys_by_first_appearance)
{
    struct tm_table table = tm_table_make(pool, sizeof(uint64_t), sizeof(uint64_t));
    struct tm_interner interner = tm_interner_make(pool);
    uint32_t expected[3000] = {0}, count = 0;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        uint64_t key = random_below(&seed, TM_COUNT(expected));
        if (!expected[key])
            expected[key] = ++count;
        assert_int_equal(tm_table_index(&table, &key) + 1, expected[key]);
        assert_int_equal(tm_intern(&interner, &key, sizeof key), expected[key]);
    }
}

POOL_TEST(sorting_keeps_the_order_of_ties)
{
    uint64_t items[1000][2], seed = 2;
    for (size_t i = 0; i < TM_COUNT(items); i++) {
        items[i][0] = random_below(&seed, 20);
        items[i][1] = i;
    }
    tm_sort(pool, items, TM_COUNT(items), sizeof items[0], tm_by_u64, NULL);
    for (size_t i = 1; i < TM_COUNT(items); i++)
        assert_true(items[i - 1][0] < items[i][0] || (items[i - 1][0] == items[i][0] && items[i - 1][1] < items[i][1]));
}

POOL_TEST(radix_sort_agrees_with_merge_sort)
{
    const uint64_t masks[] = {0, 0x30, 0xFFF0, 0xC000000000000801, UINT64_MAX};
    uint64_t items[500][3], expected[500][3], seed = 3;
    for (size_t round = 0; round < 100; round++) {
        uint32_t count = (uint32_t)random_below(&seed, round < 20 ? 4 : TM_COUNT(items));
        for (uint32_t i = 0; i < count; i++) {
            items[i][0] = random_below(&seed, UINT32_MAX) * 0x9E3779B97F4A7C15 | ~masks[round % TM_COUNT(masks)];
            items[i][1] = items[i][2] = i;
        }
        memcpy(expected, items, count * sizeof items[0]);
        tm_sort(pool, expected, count, sizeof expected[0], tm_by_u64, NULL);
        tm_radix_sort(pool, items, count, sizeof items[0]);
        assert_memory_equal(items, expected, count * sizeof items[0]);
    }
}

static const char *escaped(struct tm_pool *pool, void (*put)(struct tm_text *, const char *), const char *string)
{
    struct tm_text text = {.pool = pool};
    put(&text, string);
    return tm_text_string(&text);
}

POOL_TEST(text_stays_text_in_every_output)
{
    assert_string_equal(escaped(pool, tm_put_json, "a\"\\\x1b\xff"), "\"a\\\"\\\\\\u001b\xef\xbf\xbd\"");
    assert_string_equal(escaped(pool, tm_put_csv, "=1,\"x\""), "\"'=1,\"\"x\"\"\"");
    assert_string_equal(escaped(pool, tm_put_plain, "\x1b[2J\n"), "\\x1b[2J\\n");
    assert_string_equal(escaped(pool, tm_put_xml, "<a&>"), "&#60;a&#38;&#62;");
    assert_string_equal(escaped(pool, tm_put_folded, "a;b\nc 42"), "a:b c_42");
    assert_string_equal(escaped(pool, tm_put_file_name, ".."), "_..");
    assert_string_equal(tm_from_utf16(pool, (struct tm_span){(const uint8_t *)"\x3d\xd8\x25\xdd\x3d\xd8x\0", 8}),
                        "🔥\xef\xbf\xbdx");
}

static void moments_are_durations_or_calendar_times(void **state)
{
    struct tm_moment moment;
    assert_true(tm_parse_moment("1.5s", &moment));
    assert_int_equal(moment.nanoseconds, 1500000000);
    assert_true(tm_parse_moment("1970-01-01T02:00:01.25+02:00", &moment) && moment.absolute);
    assert_int_equal(moment.nanoseconds, 1250000000);
    static const char *const refused[] = {"15", "1,5s", "-1s", "1e3s", "2026-02-30T00:00:00Z", ""};
    for (size_t i = 0; i < TM_COUNT(refused); i++)
        assert_false(tm_parse_moment(refused[i], &moment));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_read_gives_zeros_and_keeps_its_offset),
        cmocka_unit_test(passing_the_limit_is_an_error_that_releases_everything),
        cmocka_unit_test(tables_number_keys_by_first_appearance),
        cmocka_unit_test(sorting_keeps_the_order_of_ties),
        cmocka_unit_test(radix_sort_agrees_with_merge_sort),
        cmocka_unit_test(text_stays_text_in_every_output),
        cmocka_unit_test(moments_are_durations_or_calendar_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
