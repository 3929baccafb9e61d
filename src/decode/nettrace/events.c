/* events.c: blocks of events, and of metadata, which before version 6 has the same form. */
#include "decode/nettrace/reader.h"

enum { RECORD_ALIGNMENT = 4 }; /* of plain records in versions 4 and 5 */

static void read_plain(struct tm_cursor *block, unsigned version, struct tm_nettrace_record *record)
{
    struct tm_cursor in = tm_read_part(block, tm_read_u32(block));
    uint32_t metadata = tm_read_u32(&in);
    record->metadata = metadata & INT32_MAX;
    record->sorted = metadata >> 31;
    if (version == 3) {
        record->thread = tm_read_u32(&in);
    } else {
        record->sequence = tm_read_u32(&in);
        record->thread = tm_read_u64(&in);
        record->capture = tm_read_u64(&in);
        record->processor = tm_read_u32(&in);
        record->stack = tm_read_u32(&in);
    }
    record->ticks = tm_read_u64(&in);
    if (version >= 6)
        record->labels = tm_read_u32(&in);
    else
        tm_read_record_activities(&in, TM_RECORD_HAS_ACTIVITY | TM_RECORD_HAS_RELATED_ACTIVITY, record);
    record->size = tm_read_u32(&in);
    tm_read_record_payload(&in, record);
    if (version == 3)
        record->frames = tm_read_span(&in, tm_read_u32(&in));
    if (in.failed)
        tm_cursor_fail(block);
    else if (version == 4 || version == 5)
        tm_skip(block, TM_MIN((0 - tm_offset(block)) % RECORD_ALIGNMENT, tm_left(block)));
}

__attribute__((always_inline)) static inline void deliver(struct tm_nettrace *reader,
                                                          const struct tm_nettrace_record *record)
{
    struct tm_stream *stream = reader->stream;
    uint32_t definition = tm_id_map_get(&reader->metadata, record->metadata);
    if (!definition) {
        if (!reader->undefined_events++)
            reader->first_undefined = record->payload_offset;
        return;
    }
    struct tm_event_type *type = reader->types.at[definition];
    int64_t time = tm_stream_time(stream, record->ticks);
    tm_stream_count(stream, type, time);
    if (tm_is_wanted(type)) {
        struct tm_event event = {
            .time = time,
            .type = type,
            /* By field: reading in one piece what was just written in two stalls the processor. */
            .payload = {.data = record->payload.data, .size = record->payload.size},
            .payload_offset = record->payload_offset,
            .pid = stream->header.pid,
            .tid = (uint32_t)record->thread,
            .stack = {tm_id_map_get(&reader->stacks, record->stack)},
            .processor = (uint16_t)record->processor,
            .version = type->version,
            .pointer_size = (uint8_t)stream->header.pointer_size,
        };
        struct tm_activity_ids ids;
        if (stream->consumer.wants_activities && reader->version < 6)
            event.activity = tm_activity_ids_fill(&ids, record->activity, record->related_activity);
        if (reader->version == 3 && stream->consumer.wants_stacks)
            event.stack = tm_stacks_add(&stream->stacks, record->frames, event.pointer_size, reader->stack_limit);
        if (reader->version >= 6) {
            const struct tm_nettrace_thread *thread = tm_table_find(&reader->threads, &record->thread);
            uint32_t version = tm_id_map_get(&reader->label_versions, record->labels);
            event.pid = thread ? thread->pid : event.pid;
            event.tid = thread ? thread->tid : event.tid;
            event.version = version ? (uint8_t)(version - 1) : event.version;
            uint32_t activity = tm_id_map_get(&reader->label_activities, record->labels);
            event.activity = activity ? &reader->activities.at[activity - 1] : NULL;
        }
        stream->consumer.event(stream->consumer.context, &event);
    }
    if (record->sorted)
        stream->consumer.watermark(stream->consumer.context, time);
}

static void define(struct tm_nettrace *reader, const struct tm_nettrace_record *record, struct tm_cursor *block)
{
    if (!tm_nettrace_define(reader, tm_cursor_over(record->payload, record->payload_offset)))
        tm_cursor_fail(block);
}

static void read_netperf_events(struct tm_nettrace *reader, struct tm_cursor *in)
{
    for (struct tm_nettrace_record record = {0}; tm_left(in);) {
        read_plain(in, 3, &record);
        if (in->failed)
            return;
        if (record.metadata)
            deliver(reader, &record);
        else
            define(reader, &record, in);
    }
}

/* Compiled once for each kind of record, and given the cursor by value, so that it stays in registers. */
__attribute__((always_inline)) static inline struct tm_cursor read_records(struct tm_nettrace *reader,
                                                                           struct tm_cursor in, bool compressed)
{
    struct tm_nettrace_thread *capture = NULL;
    for (struct tm_nettrace_record record = {0}; tm_left(&in);) {
        if (compressed)
            tm_read_compressed_record(&in, reader->version, &record);
        else
            read_plain(&in, reader->version, &record);
        if (in.failed)
            break;
        if (!capture || capture->key != record.capture || capture->sequence + 1 != record.sequence)
            capture = tm_nettrace_checkpoint(reader, record.capture, record.sequence - 1);
        capture->sequence = record.sequence;
        deliver(reader, &record);
    }
    return in;
}

void tm_nettrace_read_events(struct tm_nettrace *reader, struct tm_cursor *block)
{
    if (reader->version == 3)
        read_netperf_events(reader, block);
    else if (tm_read_block_header(block))
        *block = read_records(reader, *block, true);
    else
        *block = read_records(reader, *block, false);
}

void tm_nettrace_read_metadata(struct tm_nettrace *reader, struct tm_cursor *in)
{
    if (reader->version >= 6) {
        tm_skip(in, tm_read_u16(in));
        while (tm_left(in))
            if (!tm_nettrace_define(reader, tm_read_part(in, tm_read_u16(in))))
                tm_cursor_fail(in);
        return;
    }
    bool compressed = tm_read_block_header(in);
    for (struct tm_nettrace_record record = {0}; tm_left(in);) {
        if (compressed)
            tm_read_compressed_record(in, reader->version, &record);
        else
            read_plain(in, reader->version, &record);
        if (!in->failed)
            define(reader, &record, in);
    }
}
