#include "record/file/blocks.h"

#include <time.h>

#include "base/time_units.h"
#include "event/nettrace.h"
#include "event/recorder.h"

enum { FORMAT_VERSION = 4, BLOCK_VERSION = 2, BLOCK_ALIGNMENT = 4 };
/* A block ends at this size, as the runtime's do. */
enum { FULL_BLOCK = 100 << 10 };
/* After so many bytes of stacks and events, a sequence point lets readers and the writer forget the stacks. */
enum { SEQUENCE_POINT_DISTANCE = 4 << 20 };
/* The events are in order already, so they all claim one capturing thread, and one sequence of numbers. */
enum { CAPTURE_THREAD = 0 };

/* A block of events or of metadata that is being filled. */
struct records {
    struct tm_text bytes;
    int64_t oldest, newest;
    struct tm_file_event last; /* without its bytes */
    uint32_t last_stack, last_sequence;
};

struct tm_blocks {
    struct tm_pool *pool;
    void (*write)(void *context, const void *data, size_t size);
    void *context;
    uint64_t offset, last_sequence_point;
    struct tm_text out;
    uint32_t pointer_size;
    struct tm_interner definitions;
    struct records metadata, events;
    struct tm_table stack_ids; /* of struct stack_key, since the last sequence point */
    struct tm_text stacks;     /* those that are not written yet */
    uint32_t written_stacks;
    uint32_t sequence;
    int64_t newest;
};

struct stack_key {
    struct tm_wide_hash frames;
    uint64_t is_truncated;
};

static void put_u16(struct tm_text *out, uint16_t value)
{
    tm_put_bytes(out, &value, sizeof value);
}

static void put_u32(struct tm_text *out, uint32_t value)
{
    tm_put_bytes(out, &value, sizeof value);
}

static void put_u64(struct tm_text *out, uint64_t value)
{
    tm_put_bytes(out, &value, sizeof value);
}

static void put_varint(struct tm_text *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        tm_put_char(out, (char)(value | 0x80));
    tm_put_char(out, (char)value);
}

static void put_ascii_as_utf16(struct tm_text *out, const char *ascii)
{
    for (; *ascii; ascii++)
        put_u16(out, (uint8_t)*ascii);
    put_u16(out, 0);
}

static void put_name(struct tm_text *out, const char *name)
{
    put_u32(out, (uint32_t)strlen(name));
    tm_put(out, name);
}

static void put_object_head(struct tm_text *out, const char *name, uint32_t version)
{
    tm_put_bytes(out, (const uint8_t[]){TM_BEGIN_TAG, TM_BEGIN_TAG, TM_NULL_TAG}, 3);
    put_u32(out, version);
    put_u32(out, version); /* the oldest reader that understands it */
    put_name(out, name);
    tm_put_char(out, TM_END_TAG);
}

static void write_out(struct tm_blocks *blocks)
{
    if (blocks->out.size)
        blocks->write(blocks->context, blocks->out.data, blocks->out.size);
    blocks->offset += blocks->out.size;
    blocks->out.size = 0;
}

/* The caller adds `size` bytes and the end tag. */
static void put_block_head(struct tm_blocks *blocks, const char *name, size_t size)
{
    put_object_head(&blocks->out, name, BLOCK_VERSION);
    put_u32(&blocks->out, (uint32_t)size);
    while ((blocks->offset + blocks->out.size) % BLOCK_ALIGNMENT)
        tm_put_char(&blocks->out, 0);
}

static void put_records(struct tm_blocks *blocks, const char *name, struct records *records)
{
    enum { HEADER_SIZE = 20 };
    struct tm_text *out = &blocks->out;
    if (!records->bytes.size)
        return;
    put_block_head(blocks, name, HEADER_SIZE + records->bytes.size);
    put_u16(out, HEADER_SIZE);
    put_u16(out, TM_BLOCK_IS_COMPRESSED);
    put_u64(out, (uint64_t)records->oldest);
    put_u64(out, (uint64_t)records->newest);
    tm_put_bytes(out, records->bytes.data, records->bytes.size);
    tm_put_char(out, TM_END_TAG);
    records->bytes.size = 0;
    *records = (struct records){.bytes = records->bytes};
}

static void put_stacks(struct tm_blocks *blocks)
{
    struct tm_text *out = &blocks->out;
    if (!blocks->stacks.size)
        return;
    put_block_head(blocks, "StackBlock", 2 * sizeof(uint32_t) + blocks->stacks.size);
    put_u32(out, blocks->written_stacks + 1);
    put_u32(out, blocks->stack_ids.count - blocks->written_stacks);
    tm_put_bytes(out, blocks->stacks.data, blocks->stacks.size);
    tm_put_char(out, TM_END_TAG);
    blocks->written_stacks = blocks->stack_ids.count;
    blocks->stacks.size = 0;
}

void tm_blocks_flush(struct tm_blocks *blocks)
{
    put_records(blocks, "MetadataBlock", &blocks->metadata);
    put_stacks(blocks);
    put_records(blocks, "EventBlock", &blocks->events);
    write_out(blocks);
}

static void write_sequence_point(struct tm_blocks *blocks)
{
    struct tm_text *out = &blocks->out;
    tm_blocks_flush(blocks);
    put_block_head(blocks, "SPBlock", 2 * sizeof(uint64_t) + 2 * sizeof(uint32_t));
    put_u64(out, (uint64_t)blocks->newest);
    put_u32(out, 1); /* threads */
    put_u64(out, CAPTURE_THREAD);
    put_u32(out, blocks->sequence);
    tm_put_char(out, TM_END_TAG);
    write_out(blocks);
    tm_table_clear(&blocks->stack_ids);
    blocks->written_stacks = 0;
    blocks->last_sequence_point = blocks->offset;
}

struct tm_blocks *tm_blocks_create(struct tm_pool *pool, void (*write)(void *context, const void *data, size_t size),
                                   void *context)
{
    struct tm_blocks *blocks = TM_NEW(pool, struct tm_blocks);
    *blocks = (struct tm_blocks){.pool = pool,
                                 .write = write,
                                 .context = context,
                                 .out = {.pool = pool},
                                 .definitions = tm_interner_make(pool),
                                 .metadata = {.bytes = {.pool = pool}},
                                 .events = {.bytes = {.pool = pool}},
                                 .stack_ids = tm_table_make(pool, sizeof(struct stack_key), sizeof(struct stack_key)),
                                 .stacks = {.pool = pool}};
    return blocks;
}

uint32_t tm_blocks_define(struct tm_blocks *blocks, struct tm_span metadata)
{
    uint32_t id = tm_interner_find(&blocks->definitions, metadata.data, metadata.size);
    if (id != TM_ABSENT)
        return id;
    id = tm_intern(&blocks->definitions, metadata.data, metadata.size);
    struct tm_text *out = &blocks->metadata.bytes;
    tm_put_char(out, (char)TM_RECORD_HAS_SIZE);
    put_varint(out, 0); /* the time */
    put_varint(out, sizeof id + metadata.size);
    put_u32(out, id);
    tm_put_bytes(out, metadata.data, metadata.size);
    return id;
}

/* .NET's System.TypeCode, or 0. */
static uint32_t type_code_of(enum tm_field_type type)
{
    static const uint8_t codes[] = {[TM_FIELD_U8] = 6,   [TM_FIELD_U32] = 10,   [TM_FIELD_I64] = 11,
                                    [TM_FIELD_U64] = 12, [TM_FIELD_HEX64] = 12, [TM_FIELD_UTF16Z] = 18};
    return type < TM_COUNT(codes) ? codes[type] : 0;
}

uint32_t tm_blocks_define_type(struct tm_blocks *blocks, const struct tm_event_type *type)
{
    enum { INFORMATIONAL = 4 };
    struct tm_text out = {.pool = blocks->pool};
    put_ascii_as_utf16(&out, type->provider);
    put_u32(&out, type->id);
    put_ascii_as_utf16(&out, type->name);
    put_u64(&out, 0); /* keywords */
    put_u32(&out, type->version);
    put_u32(&out, INFORMATIONAL);
    uint32_t count = 0;
    while (count < type->fields.count && type_code_of(type->fields.at[count].type))
        count++;
    put_u32(&out, count);
    for (uint32_t i = 0; i < count; i++) {
        put_u32(&out, type_code_of(type->fields.at[i].type));
        put_ascii_as_utf16(&out, type->fields.at[i].name);
    }
    return tm_blocks_define(blocks, tm_text_span(&out));
}

static void put_system_time(struct tm_text *out, int64_t utc)
{
    time_t seconds = utc / TM_SECOND;
    struct tm date = {0};
    gmtime_r(&seconds, &date);
    int milliseconds = (int)(utc % TM_SECOND / TM_MILLISECOND);
    const int fields[] = {date.tm_year + 1900, date.tm_mon + 1, date.tm_wday, date.tm_mday,
                          date.tm_hour,        date.tm_min,     date.tm_sec,  milliseconds};
    for (size_t i = 0; i < TM_COUNT(fields); i++)
        put_u16(out, (uint16_t)fields[i]);
}

void tm_blocks_start(struct tm_blocks *blocks, const struct tm_file_header *header)
{
    struct tm_text *out = &blocks->out;
    tm_put(out, "Nettrace");
    put_name(out, "!FastSerialization.1");
    put_object_head(out, "Trace", FORMAT_VERSION);
    put_system_time(out, header->start_utc);
    put_u64(out, (uint64_t)header->start);
    put_u64(out, TM_SECOND);
    put_u32(out, header->pointer_size);
    put_u32(out, header->pid);
    put_u32(out, header->processors);
    put_u32(out, header->sample_interval);
    tm_put_char(out, TM_END_TAG);
    blocks->pointer_size = header->pointer_size;
    blocks->newest = header->start;
    write_sequence_point(blocks); /* so that readers count a loss before the first event too */
}

static uint32_t stack_id_of(struct tm_blocks *blocks, const struct tm_file_event *event)
{
    struct tm_span frames = event->frames;
    if (!frames.size)
        return 0;
    struct stack_key key = {.frames = tm_wide_hash(frames.data, frames.size), .is_truncated = event->is_truncated};
    uint32_t known = blocks->stack_ids.count;
    uint32_t index = tm_table_index(&blocks->stack_ids, &key);
    if (index == known) {
        uint64_t mark = TM_TRUNCATION_MARK;
        size_t mark_size = event->is_truncated ? blocks->pointer_size : 0;
        put_u32(&blocks->stacks, (uint32_t)(frames.size + mark_size));
        tm_put_bytes(&blocks->stacks, frames.data, frames.size);
        tm_put_bytes(&blocks->stacks, &mark, mark_size);
    }
    return index + 1;
}

/* The fields in which a record differs from the one before it. */
static unsigned changes_of(const struct tm_blocks *blocks, const struct tm_file_event *event, uint32_t stack)
{
    const struct records *records = &blocks->events;
    const struct tm_file_event *last = &records->last;
    unsigned flags = 0;
    if (event->definition != last->definition)
        flags |= TM_RECORD_HAS_METADATA;
    if (blocks->sequence != records->last_sequence + 1 || event->processor != last->processor)
        flags |= TM_RECORD_HAS_CAPTURE;
    if (event->tid != last->tid)
        flags |= TM_RECORD_HAS_THREAD;
    if (stack != records->last_stack)
        flags |= TM_RECORD_HAS_STACK;
    if (memcmp(event->activity.own, last->activity.own, TM_ACTIVITY_ID_SIZE) != 0)
        flags |= TM_RECORD_HAS_ACTIVITY;
    if (memcmp(event->activity.related, last->activity.related, TM_ACTIVITY_ID_SIZE) != 0)
        flags |= TM_RECORD_HAS_RELATED_ACTIVITY;
    if (event->payload.size != last->payload.size)
        flags |= TM_RECORD_HAS_SIZE;
    return flags;
}

static void put_event(struct tm_blocks *blocks, const struct tm_file_event *event, bool is_sorted)
{
    struct records *records = &blocks->events;
    struct tm_text *out = &records->bytes;
    records->oldest = out->size ? TM_MIN(records->oldest, event->time) : event->time;
    records->newest = TM_MAX(records->newest, event->time);
    uint32_t stack = stack_id_of(blocks, event);
    blocks->sequence += event->lost_before + 1;
    unsigned flags = changes_of(blocks, event, stack);
    tm_put_char(out, (char)(is_sorted ? flags | TM_RECORD_IS_SORTED : flags));
    if (flags & TM_RECORD_HAS_METADATA)
        put_varint(out, event->definition);
    if (flags & TM_RECORD_HAS_CAPTURE) {
        put_varint(out, blocks->sequence - records->last_sequence - 1);
        put_varint(out, CAPTURE_THREAD);
        put_varint(out, event->processor);
    }
    if (flags & TM_RECORD_HAS_THREAD)
        put_varint(out, event->tid);
    if (flags & TM_RECORD_HAS_STACK)
        put_varint(out, stack);
    put_varint(out, (uint64_t)event->time - (uint64_t)records->last.time);
    if (flags & TM_RECORD_HAS_ACTIVITY)
        tm_put_bytes(out, event->activity.own, TM_ACTIVITY_ID_SIZE);
    if (flags & TM_RECORD_HAS_RELATED_ACTIVITY)
        tm_put_bytes(out, event->activity.related, TM_ACTIVITY_ID_SIZE);
    if (flags & TM_RECORD_HAS_SIZE)
        put_varint(out, event->payload.size);
    tm_put_bytes(out, event->payload.data, event->payload.size);
    records->last = *event;
    records->last_stack = stack;
    records->last_sequence = blocks->sequence;
}

void tm_blocks_add(struct tm_blocks *blocks, const struct tm_file_event *event, bool is_sorted)
{
    put_event(blocks, event, is_sorted);
    blocks->newest = TM_MAX(blocks->newest, event->time);
    bool divides_time = is_sorted && event->time == blocks->newest;
    if (divides_time && blocks->offset - blocks->last_sequence_point >= SEQUENCE_POINT_DISTANCE)
        write_sequence_point(blocks);
    else if (blocks->events.bytes.size >= FULL_BLOCK || blocks->stacks.size >= FULL_BLOCK)
        tm_blocks_flush(blocks);
}

void tm_blocks_finish(struct tm_blocks *blocks, uint32_t lost)
{
    blocks->sequence += lost;
    write_sequence_point(blocks);
    tm_put_char(&blocks->out, TM_NULL_TAG);
    write_out(blocks);
}
