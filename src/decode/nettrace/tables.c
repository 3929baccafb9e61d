/* tables.c: the blocks that events refer to (stacks, threads, label lists), and those that end their validity. */
#include "base/text.h"
#include "decode/nettrace/reader.h"
#include "event/recorder.h"

/* The recorder's stacks have any depth, and those that are not whole end with a mark. */
static struct tm_stack_handle add_marked_stack(struct tm_stream *stream, struct tm_span frames)
{
    unsigned width = stream->header.pointer_size;
    uint64_t mark = TM_TRUNCATION_MARK;
    if (frames.size <= width || !tm_span_has(frames, frames.size - width, &mark, width))
        return tm_stacks_add(&stream->stacks, frames, width, SIZE_MAX);
    frames.size -= width;
    return tm_stacks_add(&stream->stacks, frames, width, frames.size / width);
}

void tm_nettrace_read_stacks(struct tm_nettrace *reader, struct tm_cursor *in)
{
    struct tm_stream *stream = reader->stream;
    uint64_t id = tm_read_u32(in);
    for (uint32_t left = tm_read_u32(in); left && !in->failed;) {
        struct tm_span frames[TM_STACK_BATCH];
        struct tm_stack_handle handles[TM_STACK_BATCH];
        uint32_t count = 0;
        for (; left && count < TM_STACK_BATCH; left--)
            frames[count++] = tm_read_span(in, tm_read_u32(in));
        if (!stream->consumer.wants_stacks)
            continue;
        if (stream->header.traits.recorder == TM_RECORDER_TRACEMILL)
            for (uint32_t i = 0; i < count; i++)
                handles[i] = add_marked_stack(stream, frames[i]);
        else
            tm_stacks_add_batch(&stream->stacks, frames, count, stream->header.pointer_size, reader->stack_limit,
                                handles);
        for (uint32_t i = 0; i < count; i++)
            tm_id_map_set(&reader->stacks, id++, handles[i].index);
    }
}

static struct tm_nettrace_thread *find_thread(struct tm_nettrace *reader, uint64_t key)
{
    uint32_t known = reader->threads.count;
    struct tm_nettrace_thread *thread = tm_table_put(&reader->threads, &key);
    if (reader->threads.count > known)
        *thread = (struct tm_nettrace_thread){
            .key = key, .pid = reader->stream->header.pid, .tid = (uint32_t)key, .logged = reader->version >= 6};
    return thread;
}

struct tm_nettrace_thread *tm_nettrace_checkpoint(struct tm_nettrace *reader, uint64_t key, uint32_t sequence)
{
    struct tm_nettrace_thread *thread = find_thread(reader, key);
    /* A number that goes back is a new thread with an old id. As in TraceEvent, before version 6 a thread's first
     * number only sets the count. */
    int32_t skipped = (int32_t)(sequence - thread->sequence);
    if (thread->logged && skipped > 0)
        reader->stream->events_lost += (uint64_t)skipped;
    thread->sequence = sequence;
    thread->logged = true;
    return thread;
}

void tm_nettrace_read_sequence_point(struct tm_nettrace *reader, struct tm_cursor *in)
{
    enum { FORGET_THREADS = 1, FORGET_METADATA = 2 };
    bool modern = reader->version >= 6;
    tm_skip(in, 8); /* the time */
    uint32_t flags = modern ? tm_read_u32(in) : 0;
    for (uint32_t count = tm_read_u32(in); count; count--) {
        uint64_t key = modern ? tm_read_varint(in) : tm_read_u64(in);
        uint32_t sequence = modern ? (uint32_t)tm_read_varint(in) : tm_read_u32(in);
        if (in->failed)
            break;
        const struct tm_nettrace_thread *thread = find_thread(reader, key);
        if (!thread->logged || (int32_t)(sequence - thread->sequence) > 0) /* it is only a lower bound */
            tm_nettrace_checkpoint(reader, key, sequence);
    }
    reader->stream->consumer.watermark(reader->stream->consumer.context, INT64_MAX);
    tm_id_map_clear(&reader->stacks);
    tm_id_map_clear(&reader->label_versions);
    tm_id_map_clear(&reader->label_activities);
    reader->activities.count = 0;
    if (flags & FORGET_THREADS)
        tm_table_clear(&reader->threads);
    if (flags & FORGET_METADATA)
        tm_id_map_clear(&reader->metadata);
}

static void read_thread(struct tm_nettrace *reader, struct tm_cursor *in)
{
    enum { NAME = 1, PROCESS, THREAD, KEY_VALUE };
    struct tm_stream *stream = reader->stream;
    struct tm_nettrace_thread *thread = find_thread(reader, tm_read_varint(in));
    struct tm_span name = {0};
    for (uint8_t kind; tm_left(in) && (kind = tm_read_u8(in)) >= NAME && kind <= KEY_VALUE;) {
        if (kind == NAME) {
            name = tm_nettrace_read_string(in);
        } else if (kind == KEY_VALUE) {
            tm_nettrace_read_string(in);
            tm_nettrace_read_string(in);
        } else {
            *(kind == PROCESS ? &thread->pid : &thread->tid) = (uint32_t)tm_read_varint(in);
        }
    }
    if (name.size)
        stream->consumer.name_thread(stream->consumer.context, thread->pid, thread->tid,
                                     tm_from_utf8(stream->pool, name));
}

void tm_nettrace_read_threads(struct tm_nettrace *reader, struct tm_cursor *in)
{
    while (tm_left(in)) {
        struct tm_cursor row = tm_read_part(in, tm_read_u16(in));
        read_thread(reader, &row);
        if (row.failed)
            tm_cursor_fail(in);
    }
}

void tm_nettrace_read_removed_threads(struct tm_nettrace *reader, struct tm_cursor *in)
{
    while (tm_left(in)) {
        uint64_t key = tm_read_varint(in);
        uint32_t sequence = (uint32_t)tm_read_varint(in);
        if (!in->failed)
            tm_nettrace_checkpoint(reader, key, sequence)->logged = false;
    }
}

static void set_activity_ids(struct tm_nettrace *reader, uint64_t list, const uint8_t *own, const uint8_t *related)
{
    if (!reader->stream->consumer.wants_activities)
        return;
    struct tm_activity_ids ids;
    bool has_ids = tm_activity_ids_fill(&ids, own, related);
    if (has_ids)
        TM_PUSH(reader->stream->pool, &reader->activities, ids);
    tm_id_map_set(&reader->label_activities, list, has_ids ? (uint32_t)reader->activities.count : 0);
}

void tm_nettrace_read_labels(struct tm_nettrace *reader, struct tm_cursor *in)
{
    enum { ACTIVITY = 1, RELATED, TRACE, SPAN, TEXT, NUMBER, OPCODE, KEYWORDS, LEVEL, VERSION, LAST = 0x80 };
    static const uint8_t sizes[] = {[TRACE] = 16, [SPAN] = 8, [OPCODE] = 1, [KEYWORDS] = 8, [LEVEL] = 1};
    uint64_t id = tm_read_u32(in);
    const uint8_t *own = NULL, *related = NULL;
    for (uint32_t count = tm_read_u32(in), version = 0; count && !in->failed;) {
        uint8_t tag = tm_read_u8(in), kind = tag & (LAST - 1);
        if (kind == VERSION) {
            version = tm_read_u8(in) + 1U;
        } else if (kind == ACTIVITY) {
            own = tm_read_span(in, TM_ACTIVITY_ID_SIZE).data;
        } else if (kind == RELATED) {
            related = tm_read_span(in, TM_ACTIVITY_ID_SIZE).data;
        } else if (kind == TEXT || kind == NUMBER) {
            tm_nettrace_read_string(in);
            uint64_t value = tm_read_varint(in);
            tm_skip(in, kind == TEXT ? value : 0);
        } else if (kind && kind < VERSION) {
            tm_skip(in, sizes[kind]);
        } else {
            tm_cursor_fail(in);
        }
        if (tag & LAST) {
            if (!in->failed)
                set_activity_ids(reader, id, own, related);
            own = related = NULL;
            tm_id_map_set(&reader->label_versions, id++, version);
            version = 0;
            count--;
        }
    }
}
