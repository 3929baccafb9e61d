/* The order of findings, and how any number of them fits into 40 lines. */
#include "support.h"

#include "base/escape.h"
#include "topics/summary/summary.h"

#define SECOND INT64_C(1000000000)
#define MB INT64_C(1000000)

POOL_TEST(alarms_lead_and_each_kind_keeps_its_worst)
{
    const struct tm_finding all[] = {
        {.kind = TM_FINDING_ALLOCATION, .bytes = 2000 * MB}, {.kind = TM_FINDING_HOT_CODE, .time = 60 * SECOND},
        {.kind = TM_FINDING_CONTENTION, .time = SECOND},     {.kind = TM_FINDING_HEAP_GROWTH, .bytes = 50 * MB},
        {.kind = TM_FINDING_CONTENTION, .time = 9 * SECOND}, {.kind = TM_FINDING_EXCEPTIONS},
    };
    tm_findings found = {0};
    for (size_t i = 0; i < TM_COUNT(all); i++)
        TM_PUSH(pool, &found, all[i]);
    tm_findings ranked = tm_rank_findings(pool, &found);
    struct tm_text kinds = {.pool = pool};
    TM_EACH(const struct tm_finding, finding, &ranked)
        tm_put_item(&kinds, tm_finding_kind_name(finding->kind));
    assert_string_equal(tm_text_string(&kinds), "contention, heap-growth, exceptions, hot-code, allocation");
    assert_int_equal(ranked.at[0].time, 9 * SECOND);
}

static const char *words(struct tm_pool *pool, size_t count)
{
    struct tm_text text = {.pool = pool};
    while (count--)
        tm_put(&text, "word\n ");
    return tm_text_string(&text);
}

static const char *printed(struct tm_pool *pool, const struct tm_digest *digest, enum tm_table_format format,
                           size_t width)
{
    struct tm_text out = {.pool = pool};
    struct tm_report *report = tm_report_open(pool, &out, format, width);
    tm_print_summary(report, digest);
    tm_report_close(report);
    return tm_text_string(&out);
}

static void check_fit(struct tm_pool *pool, const struct tm_digest *digest, enum tm_table_format format, size_t width)
{
    const char *text = printed(pool, digest, format, width);
    size_t lines = 0;
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        lines++;
        if (format == TM_TABLE_TEXT)
            assert_in_range(tm_display_width(tm_copy(pool, line, strcspn(line, "\n"))), 0, width ? width : 120);
    }
    assert_in_range(lines, 1, 40);
    TM_EACH(const struct tm_finding, finding, &digest->findings)
        assert_non_null(strstr(text, tm_finding_kind_name(finding->kind)));
    assert_non_null(strstr(text, "tracemill record PID"));
}

POOL_TEST(every_finding_is_named_within_40_lines)
{
    for (size_t length = 1; length < 500; length *= 4) {
        struct tm_digest digest = {.title = words(pool, length), .loss = words(pool, length)};
        for (int i = 0; i < 5; i++)
            TM_PUSH(pool, &digest.blind_spots,
                    (struct tm_blind_spot){.subject = words(pool, i ? 5 : 16), .command = "tracemill record PID"});
        tm_findings found = {0};
        for (enum tm_finding_kind kind = 0; kind < TM_FINDING_KINDS; kind++) {
            TM_PUSH(pool, &found,
                    (struct tm_finding){.kind = kind,
                                        .message = words(pool, length),
                                        .advice = words(pool, length),
                                        .command = "tracemill top a.nettrace"});
            digest.findings = tm_rank_findings(pool, &found);
            check_fit(pool, &digest, TM_TABLE_TEXT, 0);
            check_fit(pool, &digest, TM_TABLE_TEXT, 80);
            check_fit(pool, &digest, TM_TABLE_MARKDOWN, 0);
        }
    }
}

POOL_TEST(markdown_keeps_text_and_commands_as_they_are)
{
    struct tm_digest digest = {.title = "a"};
    TM_PUSH(pool, &digest.findings,
            (struct tm_finding){.message = "<b>*x*", .advice = "Do.", .command = "tracemill top 'a``b'"});
    assert_non_null(strstr(printed(pool, &digest, TM_TABLE_MARKDOWN, 0),
                           "\n1. hot-code: &lt;b&gt;\\*x\\* Do. ``` tracemill top 'a``b' ```\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alarms_lead_and_each_kind_keeps_its_worst),
        cmocka_unit_test(every_finding_is_named_within_40_lines),
        cmocka_unit_test(markdown_keeps_text_and_commands_as_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
