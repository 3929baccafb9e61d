/* Reading pprof and folded files, and telling them from other files. */
#include "support.h"

#include "import/import.h"
#include "io/line_reader.h"
#include "names/frame_name.h"
#include "pipeline/readers.h"
#include "write/formats.h"

#define BYTES(literal) ((struct tm_span){(const uint8_t *)(literal), sizeof(literal) - 1})

struct result {
    struct tm_profile *profile;
    struct tm_notes notes;
    struct tm_error error;
};

static struct result import(struct tm_pool *pool, struct tm_span bytes, bool pprof)
{
    struct result result = {.notes = {.pool = pool}};
    result.profile = (pprof ? tm_pprof_read : tm_folded_read)(tm_source_of_bytes(pool, bytes), tm_tree_create(pool),
                                                              &result.notes, &result.error);
    assert_true(result.profile || result.error.kind);
    return result;
}

static struct tm_text export(struct tm_pool *pool, const struct tm_profile *profile, bool pprof)
{
    struct tm_text out = {.pool = pool};
    assert_non_null(profile);
    (pprof ? tm_pprof_write : tm_folded_write)(pool, &(struct tm_output){.title = "t", .profile = profile}, &out);
    return out;
}

static void assert_folded(struct tm_pool *pool, const struct tm_profile *profile, const char *expected)
{
    struct tm_text out = export(pool, profile, false);
    assert_string_equal(tm_text_string(&out), expected);
}

static const struct tm_reader *sniff(struct tm_pool *pool, struct tm_span bytes)
{
    return tm_recognize(tm_source_of_bytes(pool, bytes)).reader;
}

static struct tm_profile *random_profile(struct tm_pool *pool, uint64_t seed, unsigned samples)
{
    struct tm_stack_tree *tree = tm_tree_create(pool);
    const struct tm_value_type columns[] = {{"samples", "count"}, {"cpu", "nanoseconds"}};
    struct tm_profile *profile = tm_profile_create(tree, "cpu", columns, 2);
    profile->shown = seed % 2;
    profile->period_type = columns[1];
    profile->period = 1000, profile->start_utc = 1234567, profile->duration = 89;
    while (samples--) {
        struct tm_sample_key key = {0};
        for (uint64_t depth = 1 + random_below(&seed, 6); depth--;) {
            struct tm_frame frame = tm_frame_named(tree, tm_format(pool, "App!Größe%d()", (int)random_below(&seed, 9)));
            frame.line = (uint32_t)random_below(&seed, 2);
            frame.address = random_below(&seed, 2);
            frame.inlined = key.stack.index && !random_below(&seed, 4);
            if (frame.inlined) /* a location has one address for all its lines */
                frame.address = tm_tree_leaf(tree, key.stack).address;
            frame.file = tm_tree_add_text(tree, "P.cs");
            frame.build_id = tm_tree_add_text(tree, "abcd");
            key.stack = tm_tree_push(tree, key.stack, tm_tree_add_frame(tree, frame));
        }
        if (random_below(&seed, 2))
            key.labels = tm_profile_label_text(profile, 0, "thread", "main");
        struct tm_label label = {.key = tm_tree_add_text(tree, "size"), .number = (int64_t)random_below(&seed, 3)};
        if (label.number)
            key.labels = tm_profile_label(profile, key.labels, label, false);
        tm_profile_add(profile, key, (int64_t[]){1, 1000 * (int64_t)(1 + random_below(&seed, 99))});
    }
    return profile;
}

POOL_TEST(what_was_written_is_written_again_alike)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        bool pprof = seed < 6;
        struct tm_text first = export(pool, random_profile(pool, seed, seed % 3 ? 2500 : 3), pprof);
        assert_ptr_equal(sniff(pool, tm_text_span(&first)),
                         pprof ? tm_reader_of_extension(".pb") : tm_reader_of_extension(".folded"));
        struct result read = import(pool, tm_text_span(&first), pprof);
        struct tm_text second = export(pool, read.profile, pprof);
        assert_int_equal(read.notes.lines.count, 0);
        assert_int_equal(first.size, second.size);
        assert_memory_equal(first.data, second.data, first.size);
    }
}

POOL_TEST(cuts_and_flips_give_an_error_or_a_usable_profile)
{
    uint64_t seed = 1;
    unsigned refused = 0;
    for (unsigned round = 0; round < 3000; round++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        bool pprof = round % 3;
        struct tm_text file = export(scratch, random_profile(scratch, round, 8), pprof);
        uint8_t *byte = (uint8_t *)file.data + random_below(&seed, file.size);
        if (round % 2)
            *byte ^= (uint8_t)(1U << random_below(&seed, 8));
        else
            file.size = random_below(&seed, file.size);
        sniff(scratch, tm_text_span(&file));
        struct tm_profile *profile = import(scratch, tm_text_span(&file), pprof).profile;
        refused += !profile;
        if (profile) {
            file = export(scratch, profile, true);
            assert_non_null(import(scratch, tm_text_span(&file), true).profile);
        }
        tm_pool_destroy(scratch);
    }
    assert_in_range(refused, 1000, 2500);
}

/* wall/ms; lib at 0x10; location 7 at 0x15, without a function. */
#define TABLES \
    "\x0a\4\x08\1\x10\2" \
    "\x1a\6\x08\1\x10\x10\x28\3" \
    "\x22\6\x08\7\x10\1\x18\x15" \
    "\x32\0\x32\4wall\x32\2ms\x32\3lib"

POOL_TEST(foreign_pprof_gets_names_stacks_and_nanoseconds)
{
    struct tm_profile *profile = import(pool, BYTES(TABLES "\x12\4\x08\7\x10\2\x12\2\x10\3"), true).profile;
    assert_folded(pool, profile, "[no stack] 3000\nlib+0x5 2000\n");
    assert_string_equal(profile->name, "wall");
}

POOL_TEST(unsound_pprof_is_refused_with_its_cause)
{
    const struct {
        struct tm_span bytes;
        const char *word;
    } cases[] = {{BYTES(TABLES "\x12\4\x08\1\x10\2"), "location"}, {BYTES(TABLES "\x12\2\x08\7"), "value"},
                 {BYTES(TABLES "\x22\2\x08\7"), "twice"},          {BYTES(TABLES "\x70\x09"), "string"},
                 {BYTES(TABLES "\x22\4\x08\1\x10\2"), "mapping"},  {BYTES("\x0a\4\x08\1\x10\2\x12\x20"), "cut"}};
    for (size_t i = 0; i < TM_COUNT(cases); i++) {
        struct result read = import(pool, cases[i].bytes, true);
        assert_null(read.profile);
        assert_non_null(strstr(read.error.message, cases[i].word));
    }
}

POOL_TEST(folded_is_read_as_people_write_it)
{
    struct result read = import(pool, BYTES("# note\r\n\r\na;b\t2\r\nbad\na;b   1.5 \rc 3 4"), false);
    assert_folded(pool, read.profile, "a;b 4\nc_3 4\n");
    assert_non_null(strstr(read.notes.first_loss, "line 4"));
    assert_int_equal(read.notes.lines.count, 2);
    assert_folded(pool, import(pool, BYTES("\xfe\xff\0\xe9\0 \0\x31\0\r\0\n"), false).profile, "é 1\n");
    assert_non_null(strstr(import(pool, BYTES("a;b 1 2\nc 3 4\n"), false).error.message, "differential"));
    assert_null(import(pool, BYTES("# nothing\nbad\n"), false).profile);
}

POOL_TEST(a_very_deep_stack_is_recognised_and_truncated)
{
    struct tm_text text = {.pool = pool};
    for (int i = 0; i < 100000; i++)
        tm_put(&text, "frame;");
    tm_put(&text, "leaf 1\n");
    assert_ptr_equal(sniff(pool, tm_text_span(&text)), tm_reader_of_extension(".folded"));
    struct tm_profile *profile = import(pool, tm_text_span(&text), false).profile;
    tm_ids path = {0};
    tm_tree_path(profile->tree, tm_profile_sample(profile, 0)->key.stack, &path);
    assert_int_equal(path.count, 16384);
    assert_string_equal(tm_frame_name(profile->tree, path.at[0]), TM_TRUNCATED_MARK);
}

POOL_TEST(other_text_and_noise_are_not_profiles)
{
    const char *texts[] = {"See page 3\n", "One; then page 2\n",      "a,b\nx, 1\n", "{\"a\": 1\n}\n",
                           "1 2\n3 4\n",   "2024-01-02 a;b took 3\n", "size: 3\n",   "\n\nHello\n"};
    for (size_t i = 0; i < TM_COUNT(texts); i++)
        assert_ptr_equal(sniff(pool, tm_span_of(texts[i])), NULL);
    assert_ptr_equal(sniff(pool, BYTES("\xff\xfem\0 \0\x31\0")), tm_reader_of_extension(".folded"));
    uint64_t seed = 2;
    for (int round = 0; round < 5000; round++) {
        uint8_t noise[200];
        for (size_t i = 0; i < sizeof noise; i++)
            noise[i] = (uint8_t)random_below(&seed, 256);
        struct tm_pool *scratch = tm_pool_child(pool);
        assert_false(tm_reads_profiles(sniff(scratch, (struct tm_span){noise, sizeof noise})));
        tm_pool_destroy(scratch);
    }
}

POOL_TEST(a_zero_byte_makes_itself_the_only_line_end)
{
    struct tm_lines *lines = tm_lines_open(pool, tm_source_of_bytes(pool, BYTES("a\nb\0c\0")), true);
    assert_string_equal(tm_lines_next(lines), "a\nb");
    assert_string_equal(tm_lines_next(lines), "c");
    assert_null(tm_lines_next(lines));
    assert_string_equal(tm_lines_next(tm_lines_open(pool, tm_source_of_bytes(pool, BYTES("a\nb")), true)), "a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_was_written_is_written_again_alike),
        cmocka_unit_test(cuts_and_flips_give_an_error_or_a_usable_profile),
        cmocka_unit_test(foreign_pprof_gets_names_stacks_and_nanoseconds),
        cmocka_unit_test(unsound_pprof_is_refused_with_its_cause),
        cmocka_unit_test(folded_is_read_as_people_write_it),
        cmocka_unit_test(a_very_deep_stack_is_recognised_and_truncated),
        cmocka_unit_test(other_text_and_noise_are_not_profiles),
        cmocka_unit_test(a_zero_byte_makes_itself_the_only_line_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
