/* Gives real streams to the recorder's writer, and has the decoder compare what comes out with what went in. */
#include "support.h"

#include <zstd.h>

#include "base/text.h"
#include "decode/nettrace/nettrace.h"
#include "record/file/writer.h"

#define SECOND INT64_C(1000000000)

/* What a trace holds. The digest does not depend on the order of its events. */
struct reading {
    struct tm_stream stream;
    struct tm_notes notes;
    struct tm_frames frames;
    uint64_t digest, counts[TM_EVENT_KINDS], truncated_samples;
    size_t deepest;
    int64_t newest, watermark;
    uint64_t out_of_order, broken_promises, sequence_points;
};

static void declare(void *context, struct tm_event_type *type)
{
    type->in_order = 1;
}

static void take(void *context, const struct tm_event *event)
{
    struct reading *reading = context;
    tm_stacks_frames(&reading->stream.stacks, event->stack, &reading->frames);
    const tm_addresses *addresses = &reading->frames.addresses;
    const uint64_t parts[] = {
        (uint64_t)event->time,
        event->tid,
        event->type->id,
        event->version,
        reading->frames.truncated,
        tm_stable_hash(event->type->provider, strlen(event->type->provider)),
        event->payload.size ? tm_stable_hash(event->payload.data, event->payload.size) : 0,
        addresses->count ? tm_stable_hash(addresses->at, addresses->count * sizeof(uint64_t)) : 0,
        event->activity ? tm_stable_hash(event->activity, sizeof *event->activity) : 0,
    };
    reading->digest += tm_stable_hash(parts, sizeof parts);
    reading->counts[event->type->kind]++;
    reading->truncated_samples += event->type->kind == TM_EVENT_PERF_CPU && reading->frames.truncated;
    reading->deepest = TM_MAX(reading->deepest, addresses->count);
    reading->out_of_order += event->time < reading->newest;
    reading->broken_promises += event->time < reading->watermark;
    reading->newest = TM_MAX(reading->newest, event->time);
}

static void take_watermark(void *context, int64_t time)
{
    struct reading *reading = context;
    reading->sequence_points += time == INT64_MAX;
    reading->watermark = time == INT64_MAX ? reading->newest : time;
}

static void drain(void *context)
{
}

static struct reading *read_trace(struct tm_pool *pool, struct tm_span bytes)
{
    struct reading *reading = TM_NEW(pool, struct reading);
    reading->notes.pool = pool;
    reading->stream = (struct tm_stream){.pool = pool,
                                         .notes = &reading->notes,
                                         .stacks = tm_stacks_make(pool),
                                         .consumer = {.context = reading,
                                                      .wants_stacks = true,
                                                      .wants_activities = true,
                                                      .declare = declare,
                                                      .event = take,
                                                      .watermark = take_watermark,
                                                      .drain = drain}};
    struct tm_error error;
    if (!tm_nettrace_decode(tm_source_of_bytes(pool, bytes), &reading->stream, &error))
        fail_msg("%s", error.message);
    assert_false(reading->notes.damaged);
    return reading;
}

static struct tm_span load(struct tm_pool *pool, const char *name)
{
    enum { LARGEST = 64 << 20 };
    struct tm_error error;
    struct tm_source *source = tm_source_open(pool, tm_format(pool, "testdata/%s.nettrace.zst", name), &error);
    assert_non_null(source);
    struct tm_span packed = tm_source_peek(source, LARGEST);
    uint8_t *bytes = tm_resize(pool, NULL, LARGEST, 1);
    size_t size = ZSTD_decompress(bytes, LARGEST, packed.data, packed.size);
    assert_false(ZSTD_isError(size));
    return (struct tm_span){.data = bytes, .size = size};
}

static void append(void *context, const void *data, size_t size)
{
    tm_put_bytes(context, data, size);
}

static struct tm_trace_writer *create(struct tm_text *file, int64_t start)
{
    return tm_trace_writer_create(file->pool,
                                  &(struct tm_trace_writer_options){.start = start, .context = file, .write = append});
}

static void feed(struct tm_trace_writer *writer, enum tm_session_role role, struct tm_span bytes)
{
    struct tm_error error;
    assert_true(tm_trace_writer_feed(writer, role, bytes, &error));
}

POOL_TEST(a_stream_keeps_its_events_and_losses_and_comes_out_in_order)
{
    static const char *const names[] = {"async", "lost", "names", "gc-server", "holders-11"};
    uint64_t seed = 1;
    for (size_t i = 0; i < TM_COUNT(names); i++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_span input = load(scratch, names[i]);
        const struct reading *before = read_trace(scratch, input);
        struct tm_text file = {.pool = scratch};
        int64_t now = before->stream.header.start_ticks;
        struct tm_trace_writer *writer = create(&file, now);
        for (size_t at = 0; at < input.size;) {
            size_t size = 1 + random_below(&seed, random_below(&seed, 2) ? 7 : 50000);
            size = TM_MIN(size, input.size - at);
            feed(writer, TM_SESSION_MAIN, (struct tm_span){.data = input.data + at, .size = size});
            tm_trace_writer_flush(writer, now += SECOND / 4);
            at += size;
        }
        assert_true(tm_trace_writer_end_session(writer, TM_SESSION_MAIN));
        tm_trace_writer_finish(writer);
        const struct reading *after = read_trace(scratch, tm_text_span(&file));
        assert_int_equal(after->stream.header.traits.recorder, TM_RECORDER_TRACEMILL);
        assert_int_equal(after->stream.header.pid, before->stream.header.pid);
        assert_int_equal(after->digest, before->digest);
        assert_int_equal(after->stream.events_lost, before->stream.events_lost);
        assert_int_equal(after->out_of_order, 0);
        assert_false(after->notes.cut);
        tm_pool_destroy(scratch);
    }
}

POOL_TEST(a_names_session_lists_each_method_once_as_there_at_the_start)
{
    struct tm_span input = load(pool, "cpu");
    const struct reading *before = read_trace(pool, input);
    struct tm_text file = {.pool = pool};
    struct tm_trace_writer *writer = create(&file, before->stream.header.start_ticks);
    for (int round = 0; round < 2; round++) {
        feed(writer, TM_SESSION_NAMES, input);
        assert_true(tm_trace_writer_end_session(writer, TM_SESSION_NAMES));
    }
    tm_trace_writer_finish(writer);
    const struct reading *after = read_trace(pool, tm_text_span(&file));
    assert_int_not_equal(before->counts[TM_EVENT_METHOD_AT_END], 0);
    assert_int_equal(after->counts[TM_EVENT_METHOD_AT_START], before->counts[TM_EVENT_METHOD_AT_END]);
    assert_int_equal(after->counts[TM_EVENT_MODULE_LOAD], 8);
    assert_int_equal(after->counts[TM_EVENT_METHOD_AT_END] + after->counts[TM_EVENT_THREAD_SAMPLE], 0);
}

POOL_TEST(a_heap_session_gives_only_the_heap_and_tells_when_it_is_whole)
{
    struct tm_span input = load(pool, "leak-dump");
    const struct reading *before = read_trace(pool, input);
    struct tm_text file = {.pool = pool};
    struct tm_trace_writer *writer = create(&file, before->stream.header.start_ticks);
    size_t part = input.size / 4;
    feed(writer, TM_SESSION_HEAP, (struct tm_span){.data = input.data, .size = part});
    assert_false(tm_trace_writer_has_snapshot(writer));
    feed(writer, TM_SESSION_HEAP, (struct tm_span){.data = input.data + part, .size = input.size - part});
    assert_true(tm_trace_writer_has_snapshot(writer));
    tm_trace_writer_finish(writer);
    const struct reading *after = read_trace(pool, tm_text_span(&file));
    assert_int_equal(after->counts[TM_EVENT_HEAP_NODES], before->counts[TM_EVENT_HEAP_NODES]);
    assert_int_equal(after->counts[TM_EVENT_GC_START], 0);
}

POOL_TEST(samples_of_any_depth_are_written_as_they_come_and_readable_when_cut)
{
    enum { SAMPLES = 6000, DEEPEST = 700, PERIOD = 10000000 };
    struct tm_text file = {.pool = pool};
    struct tm_trace_writer *writer = create(&file, SECOND);
    uint64_t addresses[DEEPEST], seed = 2;
    for (size_t i = 0; i < DEEPEST; i++)
        addresses[i] = 0x1000 + i;
    for (int64_t i = 0; i < SAMPLES; i++) {
        int64_t now = 2 * SECOND + i * PERIOD;
        addresses[0] = 0x1000 + (uint64_t)i;
        tm_trace_writer_add_sample(writer,
                                   &(struct tm_recorded_sample){.time = now - (int64_t)random_below(&seed, SECOND / 2),
                                                                .period = PERIOD,
                                                                .tid = 7,
                                                                .addresses = addresses,
                                                                .count = 1 + (size_t)i % DEEPEST,
                                                                .is_truncated = i % 3 == 0});
        tm_trace_writer_flush(writer, now);
        assert_in_range(tm_trace_writer_totals(writer).waiting_bytes, 0, 4 << 20);
    }
    const struct reading *cut = read_trace(pool, tm_text_span(&file));
    assert_true(cut->notes.cut);
    assert_in_range(cut->counts[TM_EVENT_PERF_CPU], SAMPLES - 2 * SECOND / PERIOD, SAMPLES);
    tm_trace_writer_finish(writer);
    const struct reading *whole = read_trace(pool, tm_text_span(&file));
    assert_int_equal(whole->counts[TM_EVENT_PERF_CPU], SAMPLES);
    assert_int_equal(whole->truncated_samples, SAMPLES / 3);
    assert_int_equal(whole->deepest, DEEPEST);
    assert_int_equal(whole->out_of_order + whole->broken_promises + whole->stream.events_lost, 0);
    assert_in_range(whole->sequence_points, 4, 8);
}

POOL_TEST(events_wait_for_a_silent_heap_session_but_only_up_to_the_limit)
{
    enum { SAMPLES = 10000, DEPTH = 500, LIMIT = 32 << 20 };
    static const uint64_t addresses[DEPTH] = {0x1000};
    struct tm_text file = {.pool = pool};
    struct tm_trace_writer *writer = create(&file, SECOND);
    feed(writer, TM_SESSION_HEAP, (struct tm_span){0});
    uint64_t most_waiting = 0;
    for (int64_t i = 0; i < SAMPLES; i++) {
        int64_t now = 2 * SECOND + i * SECOND / 500;
        tm_trace_writer_add_sample(writer,
                                   &(struct tm_recorded_sample){.time = now, .addresses = addresses, .count = DEPTH});
        tm_trace_writer_flush(writer, now);
        most_waiting = TM_MAX(most_waiting, tm_trace_writer_totals(writer).waiting_bytes);
    }
    assert_in_range(most_waiting, LIMIT - (1 << 20), LIMIT);
    tm_trace_writer_finish(writer);
    const struct reading *whole = read_trace(pool, tm_text_span(&file));
    assert_int_equal(whole->counts[TM_EVENT_PERF_CPU], SAMPLES);
    assert_int_equal(whole->out_of_order, 0);
}

POOL_TEST(a_stream_of_another_form_is_refused)
{
    struct tm_text file = {.pool = pool};
    struct tm_error error;
    assert_false(tm_trace_writer_feed(create(&file, SECOND), TM_SESSION_MAIN, load(pool, "linux-cpu"), &error));
    assert_int_equal(error.kind, TM_ERROR_UNSUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_keeps_its_events_and_losses_and_comes_out_in_order),
        cmocka_unit_test(a_names_session_lists_each_method_once_as_there_at_the_start),
        cmocka_unit_test(a_heap_session_gives_only_the_heap_and_tells_when_it_is_whole),
        cmocka_unit_test(samples_of_any_depth_are_written_as_they_come_and_readable_when_cut),
        cmocka_unit_test(events_wait_for_a_silent_heap_session_but_only_up_to_the_limit),
        cmocka_unit_test(a_stream_of_another_form_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
