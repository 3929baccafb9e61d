#include "support.h"

#include <fnmatch.h>

#include "model/stack_tree.h"
#include "names/frame_name.h"
#include "names/known_frames.h"

static const char *random_word(struct tm_pool *pool, uint64_t *seed, const char *letters)
{
    char *word = tm_alloc(pool, 8, 1);
    for (size_t left = random_below(seed, 8); left--;)
        word[left] = letters[random_below(seed, strlen(letters))];
    return word;
}

POOL_TEST(patterns_fit_what_fnmatch_matches)
{
    uint64_t seed = 5;
    for (int i = 0; i < 20000; i++) {
        const char *pattern = random_word(pool, &seed, "ab*"), *name = random_word(pool, &seed, "ab");
        assert_int_equal(tm_name_fits(pattern, tm_span_of(name)), fnmatch(pattern, name, 0) == 0);
    }
}

POOL_TEST(a_known_frame_may_have_type_arguments_of_any_length)
{
    const char *name = tm_format(pool, "System.Threading.Tasks.Task`1[T%0600d].GetResultCore(bool)", 0);
    assert_int_equal(tm_frame_role(name), TM_ROLE_PLUMBING);
    assert_int_equal(tm_known_frame(name).call, TM_CALL_WAIT);
}

POOL_TEST(the_tree_numbers_nodes_as_a_plain_table_would)
{
    struct tm_stack_tree *tree = tm_tree_create(pool);
    struct tm_table plain = tm_table_make(pool, sizeof(struct tm_stack_node), sizeof(struct tm_stack_node));
    tm_table_index(&plain, &(struct tm_stack_node){0});
    uint64_t seed = 7;
    for (int i = 0; i < 3000; i++) {
        struct tm_node_id stack = {i % 2 ? 0 : (uint32_t)random_below(&seed, tree->nodes.count)};
        for (size_t left = random_below(&seed, 10); left--;) {
            struct tm_stack_node node = {.parent = stack, .frame = (uint32_t)random_below(&seed, 4)};
            stack = tm_tree_push(tree, stack, node.frame);
            assert_int_equal(stack.index, tm_table_index(&plain, &node));
        }
    }
}

POOL_TEST(a_long_utf16_name_may_have_any_unit_anywhere)
{
    static const struct {
        uint16_t unit;
        const char *utf8;
    } odd[] = {{0x7F, "\x7f"}, {0x80, "\xc2\x80"}, {0x100, "\xc4\x80"}, {0x8041, "\xe8\x81\x81"}, {0, "\xef\xbf\xbd"}};
    const char *letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN";
    enum { LENGTH = 40 };
    for (size_t i = 0; i < TM_COUNT(odd); i++) {
        for (size_t at = 0; at < LENGTH; at++) {
            uint16_t units[LENGTH + 1] = {0};
            for (size_t j = 0; j < LENGTH; j++)
                units[j] = j == at ? odd[i].unit : (uint8_t)letters[j];
            struct tm_span name = {.data = (const uint8_t *)units, .size = LENGTH * sizeof *units};
            assert_string_equal(tm_from_utf16(pool, name),
                                tm_format(pool, "%.*s%s%s", (int)at, letters, odd[i].utf8, letters + at + 1));
            struct tm_cursor in = tm_cursor_over((struct tm_span){.data = name.data, .size = sizeof units}, 0);
            assert_int_equal(tm_read_utf16z(&in).size, odd[i].unit ? name.size : at * sizeof *units);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_fit_what_fnmatch_matches),
        cmocka_unit_test(a_known_frame_may_have_type_arguments_of_any_length),
        cmocka_unit_test(the_tree_numbers_nodes_as_a_plain_table_would),
        cmocka_unit_test(a_long_utf16_name_may_have_any_unit_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
