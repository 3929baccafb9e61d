#include "decode/etl/etl.h"

#include "decode/etl/joiner.h"
#include "decode/etl/record_feed.h"
#include "decode/etl/types.h"

enum { RUNTIME_STACK_ID = 82 };
enum { PREFETCH_DISTANCE = 8, CACHE_LINE = 64 };

/* The files of one recording share a clock, which counts from the earliest header. */
static void add_header(struct tm_stream *stream, const struct tm_etl_log *log, bool first)
{
    struct tm_trace_header *header = &stream->header;
    if (first)
        *header = log->header;
    if (log->header.start_ticks < header->start_ticks) {
        header->start_ticks = log->header.start_ticks;
        header->start_utc = log->header.start_utc;
    }
    header->pointer_size = TM_MAX(header->pointer_size, log->header.pointer_size);
    stream->events_lost += log->events_lost;
    stream->buffers_lost += log->buffers_lost;
}

/* A manifest may come after the events that it describes. Returns whether the logs have batches of context switches. */
static bool learn_all(struct tm_pool *pool, const struct tm_etl_log *logs, size_t count, struct tm_etl_types *types)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_etl_merge *merge = tm_etl_merge_create(scratch, logs, count);
    struct tm_etl_record_feed *feed = tm_etl_record_feed_create(scratch, merge, NULL);
    for (const struct tm_etl_chunk *chunk; (chunk = tm_etl_record_feed_next(feed));)
        TM_EACH(const struct tm_etl_record, record, &chunk->records)
            tm_etl_types_learn(types, record);
    bool has_batches = tm_etl_merge_found_batches(merge);
    tm_pool_destroy(scratch);
    return has_batches;
}

static void deliver(struct tm_stream *stream, struct tm_joiner *joiner, const struct tm_etl_record *record,
                    struct tm_etl_type found)
{
    struct tm_event event = {
        .time = tm_stream_time(stream, (uint64_t)record->ticks),
        .type = found.type,
        .payload = record->payload,
        .payload_offset = record->offset,
        .pid = record->pid,
        .tid = record->tid,
        .processor = record->processor,
        .version = record->version,
        .pointer_size = record->pointer_size,
    };
    tm_stream_count(stream, found.type, event.time);
    bool runtime_stack = found.of_runtime && record->id == RUNTIME_STACK_ID;
    if (joiner && found.hook)
        tm_joiner_kernel_event(joiner, found.hook, &event);
    else if (joiner && runtime_stack)
        tm_joiner_runtime_stack(joiner, &event);
    else if (joiner && found.of_runtime && !tm_is_wanted(found.type))
        tm_joiner_skip_runtime_event(joiner, event.tid);
    if (!tm_is_wanted(found.type))
        return;
    struct tm_activity_ids ids;
    if (stream->consumer.wants_activities)
        event.activity = tm_activity_ids_fill(&ids, record->activity, record->related_activity);
    struct tm_etl_owner owner = {.pid = event.pid, .tid = event.tid, .is_on_thread = true};
    bool header_misleads = found.type->kind == TM_EVENT_CPU_SAMPLE || found.type->kind == TM_EVENT_CONTEXT_SWITCH;
    if (found.hook && (event.tid == TM_NO_ID || header_misleads)) {
        owner = tm_etl_owner_of(found.hook, &event);
        event.pid = owner.pid;
        event.tid = owner.tid;
    }
    if (!joiner) {
        stream->consumer.event(stream->consumer.context, &event);
        return;
    }
    if (record->frames.size)
        event.stack = tm_stacks_add(&stream->stacks, record->frames, record->frame_size, 0);
    tm_joiner_add(joiner, &event, record->ticks, &owner, found.of_runtime && !runtime_stack);
}

struct decoder {
    struct tm_stream *stream;
    struct tm_etl_types *types;
    struct tm_joiner *joiner; /* NULL if the consumer needs no stacks */
    int64_t last_ticks;
};

/* Another processor has read the records, so their bytes are not in this one's cache. */
static void prefetch_payload(const struct tm_etl_record *record)
{
    __builtin_prefetch(record->payload.data);
    __builtin_prefetch(record->payload.data + TM_MIN(record->payload.size, CACHE_LINE));
}

static void take_chunk(struct decoder *decoder, const struct tm_etl_chunk *chunk)
{
    for (size_t i = 0; i < chunk->records.count; i++) {
        const struct tm_etl_record *record = &chunk->records.at[i];
        if (i + PREFETCH_DISTANCE < chunk->records.count)
            prefetch_payload(record + PREFETCH_DISTANCE);
        if (decoder->joiner && record->ticks == decoder->last_ticks)
            tm_joiner_share_tick(decoder->joiner, record->ticks);
        decoder->last_ticks = record->ticks;
        struct tm_etl_type found = tm_etl_type_of(decoder->types, record);
        if (found.teaches)
            tm_etl_types_learn(decoder->types, record);
        deliver(decoder->stream, decoder->joiner, record, found);
    }
    TM_EACH(const struct tm_etl_damage, damage, &chunk->damage)
        tm_etl_warn(damage->log, decoder->stream->notes, TM_ERROR_DAMAGED, damage->offset, damage->what);
}

static void decode_logs(struct tm_stream *stream, const struct tm_etl_log *logs, size_t count)
{
    struct decoder decoder = {.stream = stream, .types = tm_etl_types_create(stream), .last_ticks = INT64_MIN};
    bool has_batches = stream->consumer.wants_names && learn_all(stream->pool, logs, count, decoder.types);
    struct tm_pool *scratch = tm_pool_child(stream->pool);
    /* An event that is chosen by name may be one whose thread only its stack tells. */
    if (stream->consumer.wants_stacks || stream->consumer.wants_names)
        decoder.joiner = tm_joiner_create(scratch, stream);
    /* A pool of its own keeps what the background writes apart from what this thread does. */
    struct tm_pool *reading = tm_pool_child(scratch);
    struct tm_etl_merge *merge = tm_etl_merge_create(reading, logs, count);
    if (has_batches)
        tm_etl_merge_expect_batches(merge);
    struct tm_etl_record_feed *feed = tm_etl_record_feed_create(reading, merge, tm_etl_type_numbers_create(reading));
    for (const struct tm_etl_chunk *chunk; (chunk = tm_etl_record_feed_next(feed));)
        take_chunk(&decoder, chunk);
    tm_pool_destroy(reading);
    if (decoder.joiner)
        tm_joiner_flush(decoder.joiner);
    tm_pool_destroy(scratch);
    tm_etl_types_finish(decoder.types);
}

bool tm_etl_decode(const struct tm_etl_file *files, size_t count, struct tm_stream *stream, struct tm_error *error)
{
    struct tm_etl_log *logs = TM_ARRAY(stream->pool, struct tm_etl_log, count);
    size_t opened = 0;
    for (size_t i = 0; i < count; i++) {
        if (tm_etl_log_open(stream->pool, &logs[opened], files[i], stream->notes, error))
            add_header(stream, &logs[opened++], i == 0);
        else if (i == 0)
            return false;
        else
            tm_etl_warn(&logs[opened], stream->notes, error->kind, error->offset, "the header is cut short or damaged");
    }
    stream->stacks.kernel_start = tm_etl_kernel_start(stream->header.pointer_size);
    decode_logs(stream, logs, opened);
    return true;
}
