#include "record/file/runtime_stream.h"

#include "base/number.h"
#include "event/catalog.h"
#include "event/nettrace.h"

enum { LARGEST_BLOCK = 16 << 20, LONGEST_TYPE_NAME = 64, BLOCK_ALIGNMENT = 4 };
enum progress { TAKEN, INCOMPLETE, UNKNOWN };

struct type_row {
    uint32_t id, definition;
    struct tm_event_type *type;
};

struct stack_row {
    uint32_t id, size;
    size_t offset; /* in `stack_bytes` */
};

struct thread_row {
    uint64_t id;
    uint32_t sequence;
};

struct tm_runtime_stream tm_runtime_stream_make(struct tm_pool *pool)
{
    return (struct tm_runtime_stream){.pool = pool,
                                      .input = {.pool = pool},
                                      .metadata = {.pool = pool},
                                      .stack_bytes = {.pool = pool},
                                      .types = tm_table_make(pool, sizeof(uint32_t), sizeof(struct type_row)),
                                      .stacks = tm_table_make(pool, sizeof(uint32_t), sizeof(struct stack_row)),
                                      .threads = tm_table_make(pool, sizeof(uint64_t), sizeof(struct thread_row))};
}

/* Never negative. */
static int64_t nanoseconds_of(const struct tm_runtime_stream *stream, uint64_t ticks)
{
    return stream->tick == 1 ? tm_size(ticks) : tm_round((double)ticks * stream->tick);
}

static bool define(struct tm_runtime_stream *stream, struct tm_span payload)
{
    struct tm_cursor in = tm_cursor_over(payload, 0);
    uint32_t id = tm_read_u32(&in);
    stream->metadata.size = 0;
    tm_put_bytes(&stream->metadata, in.at, tm_left(&in));
    struct tm_event_type *type = TM_NEW(stream->pool, struct tm_event_type);
    type->provider = tm_from_utf16(stream->pool, tm_read_utf16z(&in));
    type->id = tm_read_u32(&in);
    type->name = tm_from_utf16(stream->pool, tm_read_utf16z(&in));
    tm_skip(&in, sizeof(uint64_t)); /* keywords */
    type->version = (uint8_t)tm_read_u32(&in);
    if (in.failed)
        return false;
    tm_classify(stream->pool, type);
    uint32_t definition = stream->define(stream->context, type, &stream->metadata);
    *(struct type_row *)tm_table_put(&stream->types, &id) =
        (struct type_row){.id = id, .definition = definition, .type = type};
    return true;
}

static void read_metadata(struct tm_runtime_stream *stream, struct tm_cursor *in)
{
    if (!tm_read_block_header(in))
        tm_cursor_fail(in);
    for (struct tm_nettrace_record record = {0}; tm_left(in);) {
        tm_read_compressed_record(in, 4, &record);
        if (!in->failed && !define(stream, record.payload))
            tm_cursor_fail(in);
    }
}

static void read_stacks(struct tm_runtime_stream *stream, struct tm_cursor *in)
{
    uint32_t id = tm_read_u32(in);
    for (uint32_t left = tm_read_u32(in); left && !in->failed; left--, id++) {
        struct tm_span frames = tm_read_span(in, tm_read_u32(in));
        *(struct stack_row *)tm_table_put(&stream->stacks, &id) =
            (struct stack_row){.id = id, .size = (uint32_t)frames.size, .offset = stream->stack_bytes.size};
        tm_put_bytes(&stream->stack_bytes, frames.data, frames.size);
    }
}

/* Counts the numbers up to `sequence` that the thread has used and that did not come. As in the decoder, a thread's
 * first number only sets the count, and one that goes back is a new thread with an old id. */
static struct thread_row *count_losses(struct tm_runtime_stream *stream, uint64_t id, uint32_t sequence)
{
    uint32_t known = stream->threads.count;
    struct thread_row *thread = tm_table_put(&stream->threads, &id);
    int32_t skipped = (int32_t)(sequence - thread->sequence);
    if (stream->threads.count > known)
        thread->sequence = sequence;
    else if (skipped > 0)
        stream->lost += (uint64_t)skipped;
    return thread;
}

static void deliver(struct tm_runtime_stream *stream, const struct tm_nettrace_record *record)
{
    const struct type_row *type = tm_table_find(&stream->types, &(uint32_t){(uint32_t)record->metadata});
    if (!type) {
        stream->lost++;
        return;
    }
    struct tm_file_event event = {.time = nanoseconds_of(stream, record->ticks),
                                  .definition = type->definition,
                                  .tid = (uint32_t)record->thread,
                                  .processor = record->processor,
                                  .payload = record->payload};
    tm_activity_ids_fill(&event.activity, record->activity, record->related_activity);
    const struct stack_row *stack = tm_table_find(&stream->stacks, &(uint32_t){(uint32_t)record->stack});
    if (stack) {
        event.frames =
            (struct tm_span){.data = (const uint8_t *)stream->stack_bytes.data + stack->offset, .size = stack->size};
        event.is_truncated = stack->size >= TM_RUNTIME_STACK_LIMIT * stream->header.pointer_size;
    }
    stream->take(stream->context, type->type, &event);
}

static void read_events(struct tm_runtime_stream *stream, struct tm_cursor *in)
{
    if (!tm_read_block_header(in))
        tm_cursor_fail(in);
    for (struct tm_nettrace_record record = {0}; tm_left(in);) {
        tm_read_compressed_record(in, 4, &record);
        if (in->failed)
            return;
        count_losses(stream, record.capture, record.sequence - 1)->sequence = record.sequence;
        deliver(stream, &record);
        if (record.sorted)
            stream->watermark = TM_MAX(stream->watermark, nanoseconds_of(stream, record.ticks));
    }
}

/* It lists the threads that live, so the others are forgotten. Its numbers are lower bounds. */
static void read_sequence_point(struct tm_runtime_stream *stream, struct tm_cursor *in)
{
    int64_t time = nanoseconds_of(stream, tm_read_u64(in));
    stream->watermark = TM_MAX(stream->watermark, time);
    struct tm_table living = tm_table_make(stream->pool, sizeof(uint64_t), sizeof(struct thread_row));
    for (uint32_t left = tm_read_u32(in); left; left--) {
        uint64_t id = tm_read_u64(in);
        uint32_t sequence = tm_read_u32(in);
        if (in->failed)
            break;
        struct thread_row *thread = count_losses(stream, id, sequence);
        if ((int32_t)(sequence - thread->sequence) > 0)
            thread->sequence = sequence;
        *(struct thread_row *)tm_table_put(&living, &id) = *thread;
    }
    tm_table_deinit(&stream->threads);
    stream->threads = living;
    tm_table_clear(&stream->stacks);
    stream->stack_bytes.size = 0;
}

static const struct {
    const char *name;
    void (*read)(struct tm_runtime_stream *, struct tm_cursor *);
} block_kinds[] = {{.name = "EventBlock", .read = read_events},
                   {.name = "MetadataBlock", .read = read_metadata},
                   {.name = "StackBlock", .read = read_stacks},
                   {.name = "SPBlock", .read = read_sequence_point}};

static enum progress read_block(struct tm_runtime_stream *stream, struct tm_cursor *in)
{
    uint8_t tag = tm_read_u8(in);
    stream->has_ended = tag == TM_NULL_TAG;
    if (stream->has_ended)
        return TAKEN;
    tm_skip(in, TM_OBJECT_NAME_SIZE_AT - sizeof tag);
    uint32_t name_size = tm_read_u32(in);
    struct tm_span name = tm_read_span(in, name_size);
    tm_skip(in, sizeof tag);
    uint32_t size = tm_read_u32(in);
    if (tag != TM_BEGIN_TAG || name_size > LONGEST_TYPE_NAME || size > LARGEST_BLOCK)
        return UNKNOWN;
    tm_skip(in, (0 - tm_offset(in)) % BLOCK_ALIGNMENT);
    struct tm_cursor body = tm_read_part(in, size);
    tm_skip(in, sizeof tag);
    if (in->failed)
        return INCOMPLETE;
    for (size_t i = 0; i < TM_COUNT(block_kinds); i++) {
        if (name.size == strlen(block_kinds[i].name) && tm_span_has(name, 0, block_kinds[i].name, name.size)) {
            block_kinds[i].read(stream, &body);
            return body.failed ? UNKNOWN : TAKEN;
        }
    }
    return UNKNOWN;
}

static enum progress read_header(struct tm_runtime_stream *stream, struct tm_cursor *in)
{
    static const char start[] = "Nettrace\24\0\0\0!FastSerialization.1\5\5\1\4\0\0\0\4\0\0\0\5\0\0\0Trace\6";
    enum { SYSTEM_TIME_SIZE = 16 };
    struct tm_span found = tm_read_span(in, sizeof start - 1);
    tm_skip(in, SYSTEM_TIME_SIZE);
    uint64_t ticks = tm_read_u64(in);
    uint64_t frequency = tm_read_u64(in);
    struct tm_file_header header = {0};
    header.pointer_size = tm_read_u32(in);
    header.pid = tm_read_u32(in);
    header.processors = tm_read_u32(in);
    header.sample_interval = tm_read_u32(in);
    tm_skip(in, 1); /* the end tag */
    if (in->failed)
        return INCOMPLETE;
    bool has_pointers = header.pointer_size == sizeof(uint32_t) || header.pointer_size == sizeof(uint64_t);
    if (!TM_SPAN_HAS(found, 0, start) || !frequency || !has_pointers)
        return UNKNOWN;
    stream->tick = 1e9 / (double)frequency;
    header.start = nanoseconds_of(stream, ticks);
    stream->header = header;
    return TAKEN;
}

bool tm_runtime_stream_feed(struct tm_runtime_stream *stream, struct tm_span bytes, struct tm_error *error)
{
    struct tm_text *input = &stream->input;
    tm_put_bytes(input, bytes.data, bytes.size);
    struct tm_cursor in = tm_cursor_over(tm_text_span(input), stream->offset);
    size_t left = input->size;
    enum progress progress = TAKEN;
    while (progress == TAKEN && left && !stream->has_ended) {
        progress = stream->header.pointer_size ? read_block(stream, &in) : read_header(stream, &in);
        if (progress == TAKEN)
            left = tm_left(&in);
    }
    if (left < input->size)
        memmove(input->data, input->data + input->size - left, left);
    stream->offset += input->size - left;
    input->size = stream->has_ended ? 0 : left;
    return progress != UNKNOWN ||
           tm_fail(error, TM_ERROR_UNSUPPORTED, stream->offset,
                   "the runtime sends its events in a form that this tracemill cannot record; upgrade tracemill");
}
