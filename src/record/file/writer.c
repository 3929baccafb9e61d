#include "record/file/writer.h"

#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "event/async_profiler.h"
#include "event/catalog.h"
#include "event/perf_payloads.h"
#include "record/file/queue.h"
#include "record/file/runtime_stream.h"

/* How much older than the last write the recorder's own events may be. Counting from then allows for a recorder that
 * was held up between taking its samples and this write. */
#define OWN_DELAY (500 * TM_MILLISECOND)
/* The runtime sends what it has ten times a second, and nothing while it has nothing. So a session that has been silent
 * for this long is taken to hold no older event. One that comes all the same is written with its true time. */
#define SILENCE (1000 * TM_MILLISECOND)
/* A process in a time namespace has another clock, which shows in the start of its first session. */
#define CLOCK_TOLERANCE (2000 * TM_MILLISECOND)
/* The header waits for the first session, which tells the process's id, but a launched command may have no runtime. */
#define LONGEST_WAIT_FOR_RUNTIME (10000 * TM_MILLISECOND)
/* Sorting the queue more often would cost time and write nothing sooner. */
#define WRITE_INTERVAL (200 * TM_MILLISECOND)

/* The runtime puts its events in order within every 10 MB. Beyond this the oldest are written without waiting. */
enum { MOST_WAITING_BYTES = 32 << 20 };
/* TraceEvent keeps the sizes of a stack and of a payload in 16 bits. */
enum { MOST_FRAMES = 8000, LONGEST_TEXT = 60000 };

struct session {
    struct tm_trace_writer *writer;
    enum tm_session_role role;
    struct tm_pool *pool; /* of its stream; NULL before its start and after its end */
    struct tm_runtime_stream stream;
    bool is_open, has_failed, has_new_input;
    int64_t last_input;

    int64_t first_heap_object, last_collection_end; /* times, or 0 */
};

struct tm_trace_writer {
    struct tm_pool *pool;
    struct tm_trace_writer_options options;
    struct tm_file_header header;
    bool has_header, is_started;
    struct tm_blocks *blocks;
    struct tm_time_queue queue;
    struct session sessions[TM_SESSION_ROLES];
    uint32_t own_definitions[TM_RECORDED_TYPES_END];
    struct tm_text payload;
    struct tm_table listed; /* the hashes of the names sessions' events */
    int64_t clock_offset;   /* from the runtime's clock to ours */
    int64_t watermark, last_write;
    uint64_t written_losses;
    int64_t unwritten_time; /* what rounding the samples' periods has left over */
    struct tm_trace_writer_totals totals;
};

static void write_events(struct tm_trace_writer *writer, size_t most_waiting_bytes)
{
    if (!writer->is_started)
        tm_blocks_start(writer->blocks, &writer->header);
    writer->is_started = true;
    tm_event_queue_write(&writer->queue, writer->blocks, writer->watermark, most_waiting_bytes);
    tm_blocks_flush(writer->blocks);
}

/* No session will send an older event. */
static int64_t sessions_watermark(const struct tm_trace_writer *writer, int64_t now)
{
    int64_t watermark = INT64_MAX;
    for (const struct session *session = writer->sessions; session < writer->sessions + TM_SESSION_ROLES; session++) {
        if (!session->is_open)
            continue;
        /* A heap's events come only after its collection, however long that takes. */
        bool is_silent =
            session->role != TM_SESSION_HEAP && !session->has_new_input && now - session->last_input >= SILENCE;
        int64_t promised = session->stream.watermark ? tm_add(session->stream.watermark, writer->clock_offset) : 0;
        watermark = TM_MIN(watermark, is_silent ? now - SILENCE : promised);
    }
    return watermark;
}

static void advance(struct tm_trace_writer *writer, int64_t now)
{
    int64_t watermark = TM_MIN(writer->last_write - OWN_DELAY, sessions_watermark(writer, now));
    writer->watermark = TM_MAX(writer->watermark, watermark);
}

static void enqueue(struct tm_trace_writer *writer, struct tm_file_event *event)
{
    event->time = TM_MAX(event->time, writer->header.start);
    tm_event_queue_add(&writer->queue, event);
    if (writer->queue.bytes.size > MOST_WAITING_BYTES) {
        advance(writer, writer->last_write);
        write_events(writer, MOST_WAITING_BYTES / 2);
    }
}

/* In the rundown, each event that lists something at the end has the id after that for the start. */
static void turn_end_into_start(const struct tm_event_type *type, struct tm_text *metadata)
{
    enum { FIRST_END_ID = 142, LAST_END_ID = 158 };
    if (!type->rundown || type->id < FIRST_END_ID || type->id > LAST_END_ID || type->id % 2)
        return;
    uint32_t id = type->id - 1;
    memcpy(metadata->data + 2 * sizeof TM_RUNDOWN_PROVIDER, &id, sizeof id); /* after the provider, in UTF-16 */
}

static bool describes_heap(const struct tm_event_type *type)
{
    switch (type->kind) {
    case TM_EVENT_TYPES:
    case TM_EVENT_GC_GENERATION_RANGE:
    case TM_EVENT_HEAP_ROOTS:
    case TM_EVENT_HEAP_DEPENDENT_ROOTS:
    case TM_EVENT_HEAP_STATIC_ROOTS:
    case TM_EVENT_HEAP_NODES:
    case TM_EVENT_HEAP_EDGES:
        return true;
    default:
        return false;
    }
}

static uint32_t define(void *context, const struct tm_event_type *type, struct tm_text *metadata)
{
    const struct session *session = context;
    if (session->role == TM_SESSION_HEAP && !describes_heap(type))
        return 0;
    if (session->role == TM_SESSION_NAMES) {
        if (!type->rundown && type->kind != TM_EVENT_PROCESS_INFO)
            return 0;
        turn_end_into_start(type, metadata);
    }
    return tm_blocks_define(session->writer->blocks, tm_text_span(metadata));
}

static void adopt_header(struct tm_trace_writer *writer, const struct tm_file_header *header)
{
    if (writer->has_header || !header->pointer_size)
        return;
    writer->has_header = true;
    bool has_our_clock =
        header->start > writer->header.start - CLOCK_TOLERANCE && header->start < tm_monotonic_now() + CLOCK_TOLERANCE;
    if (!has_our_clock)
        writer->clock_offset = writer->header.start - header->start;
    writer->header.pointer_size = header->pointer_size;
    writer->header.processors = header->processors;
    writer->header.sample_interval = header->sample_interval;
    if (!writer->header.pid)
        writer->header.pid = header->pid;
}

static void observe(struct session *session, struct tm_event_type *type, const struct tm_file_event *event)
{
    const struct tm_trace_writer_options *options = &session->writer->options;
    if (type->kind == TM_EVENT_HEAP_NODES && !session->first_heap_object)
        session->first_heap_object = event->time;
    if (type->kind == TM_EVENT_GC_END)
        session->last_collection_end = TM_MAX(session->last_collection_end, event->time);
    if (options->observe)
        options->observe(options->context, session->role,
                         &(struct tm_event){.time = event->time,
                                            .type = type,
                                            .payload = event->payload,
                                            .pid = session->stream.header.pid,
                                            .tid = event->tid,
                                            .version = type->version,
                                            .pointer_size = (uint8_t)session->stream.header.pointer_size});
}

static void count_losses(struct session *session)
{
    session->writer->totals.lost_events += session->stream.lost;
    session->stream.lost = 0;
}

static uint32_t take_unwritten_losses(struct tm_trace_writer *writer)
{
    uint64_t lost = writer->totals.lost_events - writer->written_losses;
    writer->written_losses = writer->totals.lost_events;
    return (uint32_t)lost;
}

/* Whether an earlier rundown has had the same event. */
static bool was_listed(struct tm_trace_writer *writer, const struct tm_file_event *event)
{
    struct tm_wide_hash key = tm_wide_hash(event->payload.data, event->payload.size);
    key.high ^= event->definition;
    uint32_t known = writer->listed.count;
    return tm_table_index(&writer->listed, &key) < known;
}

/* The async profiler's steps have times of their own. On Linux their ticks are nanoseconds. */
static struct tm_span shifted_batch(struct tm_trace_writer *writer, struct tm_span batch)
{
    writer->payload.size = 0;
    tm_put_bytes(&writer->payload, batch.data, batch.size);
    tm_async_batch_shift(writer->payload.data, writer->payload.size, writer->clock_offset);
    return tm_text_span(&writer->payload);
}

static void take(void *context, struct tm_event_type *type, struct tm_file_event *event)
{
    struct session *session = context;
    struct tm_trace_writer *writer = session->writer;
    adopt_header(writer, &session->stream.header);
    event->time = tm_add(event->time, writer->clock_offset);
    observe(session, type, event);
    if (!event->definition || (session->role == TM_SESSION_NAMES && was_listed(writer, event)))
        return;
    if (writer->clock_offset && tm_is_async_batch(type))
        event->payload = shifted_batch(writer, event->payload);
    count_losses(session);
    event->lost_before = take_unwritten_losses(writer);
    writer->totals.events++;
    enqueue(writer, event);
}

struct tm_trace_writer *tm_trace_writer_create(struct tm_pool *pool, const struct tm_trace_writer_options *options)
{
    struct timespec utc;
    clock_gettime(CLOCK_REALTIME, &utc);
    struct tm_trace_writer *writer = TM_NEW(pool, struct tm_trace_writer);
    *writer = (struct tm_trace_writer){
        .pool = pool,
        .options = *options,
        .listed = tm_table_make(pool, sizeof(struct tm_wide_hash), sizeof(struct tm_wide_hash)),
        .header = {.start = options->start ? options->start : tm_monotonic_now(),
                   .start_utc = utc.tv_sec * TM_SECOND + utc.tv_nsec,
                   .pointer_size = sizeof(uint64_t),
                   .pid = options->pid,
                   .processors = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN),
                   .sample_interval = TM_MILLISECOND},
        .blocks = tm_blocks_create(pool, options->write, options->context),
        .queue = tm_time_queue_make(pool),
        .payload = {.pool = pool}};
    writer->watermark = writer->header.start;
    /* These come first, since readers know the recorder by them. */
    for (enum tm_recorded_type id = TM_RECORDED_SAMPLE; id < TM_RECORDED_TYPES_END; id++) {
        struct tm_event_type type = tm_recorded_type(id);
        writer->own_definitions[id] = tm_blocks_define_type(writer->blocks, &type);
    }
    return writer;
}

static void start_session(struct tm_trace_writer *writer, enum tm_session_role role)
{
    struct session *session = &writer->sessions[role];
    struct tm_pool *pool = tm_pool_child(writer->pool);
    *session = (struct session){.writer = writer, .role = role, .pool = pool, .stream = tm_runtime_stream_make(pool)};
    session->stream.context = session;
    session->stream.define = define;
    session->stream.take = take;
}

bool tm_trace_writer_feed(struct tm_trace_writer *writer, enum tm_session_role role, struct tm_span bytes,
                          struct tm_error *error)
{
    struct session *session = &writer->sessions[role];
    if (!session->pool)
        start_session(writer, role);
    if (session->has_failed)
        return true;
    session->is_open = session->has_new_input = true;
    session->has_failed = !tm_runtime_stream_feed(&session->stream, bytes, error);
    session->is_open = !session->has_failed && !session->stream.has_ended;
    adopt_header(writer, &session->stream.header);
    count_losses(session);
    return !session->has_failed;
}

bool tm_trace_writer_end_session(struct tm_trace_writer *writer, enum tm_session_role role)
{
    struct session *session = &writer->sessions[role];
    tm_pool_destroy(session->pool);
    session->pool = NULL;
    session->is_open = false;
    return session->stream.has_ended;
}

bool tm_trace_writer_has_snapshot(const struct tm_trace_writer *writer)
{
    for (const struct session *session = writer->sessions; session < writer->sessions + TM_SESSION_ROLES; session++)
        if (session->first_heap_object && session->last_collection_end >= session->first_heap_object)
            return true;
    return false;
}

void tm_trace_writer_flush(struct tm_trace_writer *writer, int64_t now)
{
    for (struct session *session = writer->sessions; session < writer->sessions + TM_SESSION_ROLES; session++) {
        if (session->has_new_input)
            session->last_input = now;
        session->has_new_input = false;
    }
    if (now - writer->last_write < WRITE_INTERVAL)
        return;
    advance(writer, now);
    writer->last_write = now;
    if (writer->has_header || now - writer->header.start >= LONGEST_WAIT_FOR_RUNTIME)
        write_events(writer, SIZE_MAX);
}

void tm_trace_writer_finish(struct tm_trace_writer *writer)
{
    writer->watermark = INT64_MAX;
    write_events(writer, 0);
    tm_blocks_finish(writer->blocks, take_unwritten_losses(writer));
}

struct tm_trace_writer_totals tm_trace_writer_totals(const struct tm_trace_writer *writer)
{
    struct tm_trace_writer_totals totals = writer->totals;
    totals.waiting_bytes = writer->queue.bytes.size;
    return totals;
}

void tm_trace_writer_add(struct tm_trace_writer *writer, enum tm_recorded_type type, int64_t time, uint32_t tid,
                         struct tm_span payload)
{
    enqueue(writer, &(struct tm_file_event){
                        .time = time, .definition = writer->own_definitions[type], .tid = tid, .payload = payload});
}

void tm_trace_writer_add_sample(struct tm_trace_writer *writer, const struct tm_recorded_sample *sample)
{
    int64_t exact = sample->period + writer->unwritten_time;
    struct tm_perf_cpu_payload payload = {.period = (uint64_t)sample->period,
                                          .time = TM_MAX(tm_whole_microseconds(exact), 0)};
    writer->unwritten_time = exact - payload.time;
    writer->totals.samples++;
    enqueue(writer, &(struct tm_file_event){.time = sample->time,
                                            .definition = writer->own_definitions[TM_RECORDED_SAMPLE],
                                            .tid = sample->tid,
                                            .processor = sample->processor,
                                            .frames = {.data = (const uint8_t *)sample->addresses,
                                                       .size = TM_MIN(sample->count, MOST_FRAMES) * sizeof(uint64_t)},
                                            .payload = {.data = (const uint8_t *)&payload, .size = sizeof payload},
                                            .is_truncated = sample->is_truncated || sample->count > MOST_FRAMES});
}

void tm_trace_writer_add_lost_samples(struct tm_trace_writer *writer, int64_t time, uint64_t count)
{
    tm_trace_writer_add(writer, TM_RECORDED_LOST_SAMPLES, time, writer->header.pid,
                        (struct tm_span){.data = (const uint8_t *)&count, .size = sizeof count});
}

/* Numbers, and then a text with its zero byte. */
static struct tm_text *start_payload(struct tm_trace_writer *writer, const void *numbers, size_t size, const char *text)
{
    writer->payload.size = 0;
    tm_put_bytes(&writer->payload, numbers, size);
    tm_put_bytes(&writer->payload, text, strnlen(text, LONGEST_TEXT));
    tm_put_char(&writer->payload, '\0');
    return &writer->payload;
}

/* Readers let a name serve earlier samples too, so one that comes late need not break the order. */
static void add_name(struct tm_trace_writer *writer, enum tm_recorded_type type, int64_t time, uint32_t tid)
{
    tm_trace_writer_add(writer, type, TM_MAX(time, writer->watermark), tid, tm_text_span(&writer->payload));
}

void tm_trace_writer_add_mapping(struct tm_trace_writer *writer, int64_t time,
                                 const struct tm_recorded_mapping *mapping)
{
    struct tm_perf_mapping_payload numbers = {
        .start = mapping->start, .size = mapping->size, .file_offset = mapping->file_offset};
    struct tm_text *payload = start_payload(writer, &numbers, sizeof numbers, mapping->path);
    tm_put_hex(payload, mapping->build_id);
    tm_put_char(payload, '\0');
    add_name(writer, TM_RECORDED_MAPPING, time, writer->header.pid);
}

void tm_trace_writer_add_symbol(struct tm_trace_writer *writer, int64_t time, uint64_t start, uint64_t size,
                                const char *name)
{
    struct tm_perf_symbol_payload numbers = {.start = start, .size = size};
    start_payload(writer, &numbers, sizeof numbers, name);
    add_name(writer, TM_RECORDED_SYMBOL, time, writer->header.pid);
}

void tm_trace_writer_add_thread_name(struct tm_trace_writer *writer, int64_t time, uint32_t tid, const char *name)
{
    uint8_t renaming = TM_PERF_RENAMED;
    struct tm_pool *scratch = tm_pool_child(writer->pool);
    start_payload(writer, &renaming, sizeof renaming, tm_from_utf8(scratch, tm_span_of(name)));
    tm_pool_destroy(scratch);
    add_name(writer, TM_RECORDED_THREAD_NAME, time, tid);
}
