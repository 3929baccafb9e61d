/* Asks all questions of one result, in many orders. Each must give the bytes that it gives as the first. */
#include "support.h"

#include "pipeline/output.h"
#include "topics/topic.h"

enum { SHUFFLES = 2, ROWS = 40 };

/* A topic's report, or else a profile in one format. */
struct question {
    const char *name;
    const struct tm_topic *topic;
    struct tm_output_options output;
};

struct asking {
    const char *path;
    struct tm_read_options read;
    TM_VEC(struct question) questions;
};

static const struct tm_question for_topics = {.view.rows = ROWS, .profile.shaping.source_names = true};

static struct tm_trace *read_trace(struct tm_pool *pool, const struct asking *asking)
{
    struct tm_notes *notes = TM_NEW(pool, struct tm_notes);
    notes->pool = pool;
    struct tm_error error;
    struct tm_trace *trace = tm_trace_open(pool, asking->path, &asking->read, notes, &error);
    if (!trace)
        fail_msg("%s: %s", asking->path, error.message);
    return trace;
}

static void add_formats(struct tm_pool *pool, struct asking *asking, const char *profile)
{
    for (const struct tm_format *format = tm_formats; format->name; format++) {
        struct question question = {.name = tm_format(pool, "%s as %s", profile, format->name),
                                    .output = {.format = format, .profile.name = profile}};
        question.output.profile.shaping.source_names = format->overview;
        tm_plan_output(pool, &question.output, &asking->read);
        TM_PUSH(pool, &asking->questions, question);
    }
}

static void plan(struct tm_pool *pool, struct asking *asking)
{
    for (const struct tm_topic *const *topic = tm_topics; *topic; topic++) {
        tm_plan_topic(pool, *topic, &for_topics, &asking->read);
        TM_PUSH(pool, &asking->questions, (struct question){.name = (*topic)->name, .topic = *topic});
    }
    asking->read.session.needs |= TM_NEED_TOTALS;
    tm_strings profiles = tm_trace_profiles(read_trace(pool, asking));
    assert_true(profiles.count);
    TM_EACH(const char *, profile, &profiles)
        add_formats(pool, asking, *profile);
}

/* A refusal is an answer too. */
static struct tm_text ask(struct tm_pool *pool, struct tm_trace *trace, const struct question *question)
{
    struct tm_text out = {.pool = pool};
    struct tm_error error;
    struct tm_output output;
    const void *answer = question->topic ? tm_ask_topic(question->topic, trace, &for_topics, &error) : NULL;
    if (answer) {
        struct tm_report *report = tm_report_open(trace->pool, &out, TM_TABLE_JSON, 0);
        question->topic->print(report, answer);
        tm_report_close(report);
    } else if (!question->topic && tm_prepare_output(trace, &question->output, &output, &error)) {
        question->output.format->write(trace->pool, &output, &out);
    } else {
        tm_put(&out, error.message);
    }
    assert_true(out.size);
    return out;
}

static void shuffle(size_t *order, size_t count, uint64_t *seed)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(seed, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static void check_orders(struct tm_pool *pool, const char *path)
{
    struct asking asking = {.path = path};
    plan(pool, &asking);
    size_t count = asking.questions.count;
    struct tm_text *expected = TM_ARRAY(pool, struct tm_text, count);
    for (size_t i = 0; i < count; i++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        expected[i] = ask(pool, read_trace(scratch, &asking), &asking.questions.at[i]);
        tm_pool_destroy(scratch);
    }
    size_t *order = TM_ARRAY(pool, size_t, count);
    uint64_t seed = 1;
    for (int round = 0; round < SHUFFLES; round++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_trace *trace = read_trace(scratch, &asking);
        shuffle(order, count, &seed);
        for (size_t step = 0; step < 2 * count; step++) { /* the second time, each comes after itself and all others */
            size_t i = order[step % count];
            struct tm_text got = ask(scratch, trace, &asking.questions.at[i]);
            if (got.size != expected[i].size || memcmp(got.data, expected[i].data, got.size) != 0)
                fail_msg("%s: %s differs at step %zu of shuffle %d", path, asking.questions.at[i].name, step, round);
        }
        tm_pool_destroy(scratch);
    }
}

#define TRACE_TEST(name, file) \
    POOL_TEST(name) \
    { \
        check_orders(pool, "testdata/" file ".nettrace.zst"); \
    }

TRACE_TEST(requests, "service-routes")
TRACE_TEST(awaits, "awaits")
TRACE_TEST(compilations, "dynamic")
TRACE_TEST(collections, "gc-server")
TRACE_TEST(lock_holders, "holders-9")
TRACE_TEST(heap_snapshot, "leak-dump")
TRACE_TEST(counters, "clocks-busy-counters")
TRACE_TEST(kernel_samples, "linux-gc")

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests),    cmocka_unit_test(awaits),         cmocka_unit_test(compilations),
        cmocka_unit_test(collections), cmocka_unit_test(lock_holders),   cmocka_unit_test(heap_snapshot),
        cmocka_unit_test(counters),    cmocka_unit_test(kernel_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
