#include "decode/etl/merge.h"

/* A chunk is large enough to be worth waking a thread for, and small enough for the processor's cache. */
enum { CHUNK_RECORDS = 2048, CHUNK_BUFFER_BYTES = 256 * 1024 };

/* Gives the records of a lane or, with `batches`, only the context switches that are packed in them. A batch is written
 * seconds after its first switch, so that second reader runs ahead of the first. */
struct reader {
    struct tm_etl_record record;
    const struct tm_etl_log *log;
    const struct tm_etl_lane *lane;
    size_t next_buffer;
    struct tm_cursor records;
    tm_etl_bytes bytes;
    bool is_lent; /* some chunk points into `bytes` */
    struct tm_etl_batches *batches;
};

struct turn {
    int64_t ticks;
    struct reader *reader; /* they lie in one array, so the address breaks ties */
};

struct tm_etl_merge {
    struct tm_pool *pool;
    TM_VEC(struct turn) heap;
    tm_etl_bytes scratch;
    TM_VEC(tm_etl_bytes) spare_buffers;
    TM_VEC(struct tm_etl_damage) damage; /* that no chunk has yet */
    struct tm_etl_chunk *chunk;          /* the one that is being filled */
    size_t spent_bytes;                  /* in its buffers */
    struct reader *readers;              /* two for each lane: first all those of switches, then those of records */
    size_t lanes;
    bool first_is_taken; /* the record of the reader at the top of the heap */
    bool unpacks_switches;
};

static void note_damage(struct tm_etl_merge *merge, const struct reader *reader, uint64_t offset, const char *what)
{
    TM_PUSH(merge->pool, &merge->damage, (struct tm_etl_damage){.log = reader->log, .offset = offset, .what = what});
}

/* Records are not copied out of their buffer, so the chunk keeps it, and the reader takes another. */
static void give_up_buffer(struct tm_etl_merge *merge, struct reader *reader)
{
    TM_PUSH(merge->pool, &merge->chunk->spent_buffers, reader->bytes);
    merge->spent_bytes += reader->bytes.capacity;
    reader->is_lent = false;
    reader->bytes = (tm_etl_bytes){0};
    if (merge->spare_buffers.count)
        reader->bytes = merge->spare_buffers.at[--merge->spare_buffers.count];
}

static bool next_record(struct tm_etl_merge *merge, struct reader *reader)
{
    bool warns = !reader->batches;
    const struct tm_etl_buffer *buffers = reader->lane->buffers.at;
    for (;;) {
        uint64_t offset = tm_offset(&reader->records);
        bool read = tm_etl_next_record(&reader->records, &reader->record);
        if (reader->next_buffer && buffers[reader->next_buffer - 1].compressed)
            offset = buffers[reader->next_buffer - 1].offset;
        reader->record.offset = offset;
        if (read)
            return true;
        if (reader->records.failed && warns)
            note_damage(merge, reader, offset, "a record is damaged, and the rest of its buffer is skipped");
        if (reader->next_buffer == reader->lane->buffers.count)
            return false;
        if (reader->is_lent)
            give_up_buffer(merge, reader);
        const struct tm_etl_buffer *buffer = &buffers[reader->next_buffer++];
        struct tm_span records = tm_etl_load_buffer(merge->pool, reader->log, buffer, &merge->scratch, &reader->bytes);
        if (records.size < buffer->used && warns)
            note_damage(merge, reader, buffer->offset, "a buffer is damaged and does not unpack whole");
        reader->records = tm_cursor_over(records, buffer->offset);
    }
}

static bool next_switch(struct tm_etl_merge *merge, struct reader *reader)
{
    struct tm_etl_record *record = &reader->record;
    while (!tm_etl_next_switch(reader->batches, record)) {
        if (reader->batches->packets.failed)
            note_damage(merge, reader, record->offset, "a batch of context switches is damaged");
        reader->batches->packets = tm_cursor_over((struct tm_span){0}, 0);
        do {
            if (!next_record(merge, reader))
                return tm_etl_last_switch(reader->batches, record);
        } while (!tm_etl_is_batch(record));
        tm_etl_open_batch(reader->batches, record->payload);
    }
    return true;
}

static bool advance(struct tm_etl_merge *merge, struct reader *reader)
{
    return reader->batches ? next_switch(merge, reader) : next_record(merge, reader);
}

static bool comes_first(struct turn a, struct turn b)
{
    return a.ticks != b.ticks ? a.ticks < b.ticks : a.reader < b.reader;
}

static void sift_down(struct tm_etl_merge *merge, size_t at, struct turn moved)
{
    struct turn *heap = merge->heap.at;
    for (size_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
        child += child + 1 < merge->heap.count && comes_first(heap[child + 1], heap[child]);
        if (!comes_first(heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static void start_readers(struct tm_etl_merge *merge, struct reader *readers)
{
    for (struct reader *reader = readers; reader < readers + merge->lanes; reader++)
        if (advance(merge, reader))
            TM_PUSH(merge->pool, &merge->heap, (struct turn){.ticks = reader->record.ticks, .reader = reader});
    for (size_t at = merge->heap.count / 2; at--;)
        sift_down(merge, at, merge->heap.at[at]);
}

static void unpack_switches(struct tm_etl_merge *merge)
{
    merge->unpacks_switches = true;
    for (struct reader *reader = merge->readers; reader < merge->readers + merge->lanes; reader++) {
        reader->batches = TM_NEW(merge->pool, struct tm_etl_batches);
        *reader->batches =
            (struct tm_etl_batches){.build = reader->log->build, .packets = tm_cursor_over((struct tm_span){0}, 0)};
    }
    start_readers(merge, merge->readers);
}

static bool first_buffers_tell_of_batches(const struct tm_etl_merge *merge)
{
    TM_EACH(const struct turn, turn, &merge->heap) {
        struct tm_etl_record record = turn->reader->record;
        struct tm_cursor rest = turn->reader->records;
        do {
            if (tm_etl_tells_of_batches(&record))
                return true;
        } while (tm_etl_next_record(&rest, &record));
    }
    return false;
}

struct tm_etl_merge *tm_etl_merge_create(struct tm_pool *pool, const struct tm_etl_log *logs, size_t count)
{
    struct tm_etl_merge *merge = TM_NEW(pool, struct tm_etl_merge);
    *merge = (struct tm_etl_merge){.pool = pool};
    for (size_t i = 0; i < count; i++)
        merge->lanes += logs[i].lanes.count;
    merge->readers = TM_ARRAY(pool, struct reader, 2 * merge->lanes);
    struct reader *reader = merge->readers;
    for (size_t i = 0; i < count; i++) {
        TM_EACH_ROW(const struct tm_etl_lane, lane, &logs[i].lanes) {
            *reader = (struct reader){.record.processor = (uint16_t)lane->processor,
                                      .log = &logs[i],
                                      .lane = lane,
                                      .records = tm_cursor_over((struct tm_span){0}, 0)};
            reader[merge->lanes] = *reader;
            reader++;
        }
    }
    start_readers(merge, merge->readers + merge->lanes);
    if (first_buffers_tell_of_batches(merge))
        unpack_switches(merge);
    return merge;
}

void tm_etl_merge_expect_batches(struct tm_etl_merge *merge)
{
    if (!merge->unpacks_switches)
        unpack_switches(merge);
}

bool tm_etl_merge_found_batches(const struct tm_etl_merge *merge)
{
    return merge->unpacks_switches;
}

/* The reader whose record comes next, or NULL at the end. */
static struct reader *first_reader(struct tm_etl_merge *merge)
{
    if (merge->first_is_taken) {
        struct reader *reader = merge->heap.at[0].reader;
        if (advance(merge, reader))
            sift_down(merge, 0, (struct turn){.ticks = reader->record.ticks, .reader = reader});
        else if (--merge->heap.count)
            sift_down(merge, 0, merge->heap.at[merge->heap.count]);
        merge->first_is_taken = false;
    }
    if (!merge->heap.count)
        return NULL;
    if (tm_etl_tells_of_batches(&merge->heap.at[0].reader->record))
        tm_etl_merge_expect_batches(merge);
    return merge->heap.at[0].reader;
}

static void take_record(struct tm_etl_merge *merge, struct reader *reader, struct tm_etl_chunk *chunk)
{
    struct tm_etl_record *record = &chunk->records.at[chunk->records.count++];
    *record = reader->record;
    merge->first_is_taken = true;
    if (!reader->batches) {
        reader->is_lent = true;
        return;
    }
    TM_RESERVE(merge->pool, &chunk->switch_payloads, CHUNK_RECORDS); /* so they never move */
    struct tm_etl_switch_payload *copy = &chunk->switch_payloads.at[chunk->switch_payloads.count++];
    record->payload.data = memcpy(copy->bytes, record->payload.data, sizeof copy->bytes);
}

static void empty_chunk(struct tm_etl_merge *merge, struct tm_etl_chunk *chunk)
{
    TM_EACH(const tm_etl_bytes, buffer, &chunk->spent_buffers)
        TM_PUSH(merge->pool, &merge->spare_buffers, *buffer);
    chunk->records.count = chunk->damage.count = chunk->spent_buffers.count = chunk->switch_payloads.count = 0;
    TM_RESERVE(merge->pool, &chunk->records, CHUNK_RECORDS);
}

static bool is_full(const struct tm_etl_merge *merge, const struct tm_etl_chunk *chunk)
{
    return chunk->records.count == CHUNK_RECORDS || merge->spent_bytes >= CHUNK_BUFFER_BYTES;
}

void tm_etl_merge_fill(struct tm_etl_merge *merge, struct tm_etl_chunk *chunk)
{
    empty_chunk(merge, chunk);
    merge->chunk = chunk;
    merge->spent_bytes = 0;
    struct reader *reader;
    while ((reader = first_reader(merge)) && !merge->damage.count && !is_full(merge, chunk))
        take_record(merge, reader, chunk);
    chunk->is_last = !reader;
    TM_EACH(const struct tm_etl_damage, damage, &merge->damage)
        TM_PUSH(merge->pool, &chunk->damage, *damage);
    merge->damage.count = 0;
}
