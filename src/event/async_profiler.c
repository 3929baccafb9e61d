/* A batch is a header and records. A record is its kind, the ticks since the record before it, and, for some kinds, a
 * length and a body. Numbers in records are varints. */
#include "event/async_profiler.h"

enum { BATCH_EVENT = 1, BATCH_VERSION = 1 };

enum record_kind {
    COMPLETE_CONTEXT = 4,
    CREATE_CALLSTACK = 6,
    RESUME_CALLSTACK = 7,
    SUSPEND_CALLSTACK = 8,
    METADATA = 22,
};

/* The first three are the size of the length, as the metadata gives it. */
enum length { NO_BODY, BYTE_LENGTH, SHORT_LENGTH, UNKNOWN_LENGTH };

bool tm_is_async_batch(const struct tm_event_type *type)
{
    return type->id == BATCH_EVENT && strcmp(type->provider, TM_ASYNC_PROFILER_PROVIDER) == 0;
}

struct tm_async_format tm_async_format_make(void)
{
    static const uint8_t of_net11[] = {
        [0] = UNKNOWN_LENGTH, [1] = BYTE_LENGTH,   [2] = BYTE_LENGTH,   [5] = BYTE_LENGTH,  [6] = SHORT_LENGTH,
        [7] = SHORT_LENGTH,   [8] = SHORT_LENGTH,  [11] = BYTE_LENGTH,  [12] = BYTE_LENGTH, [15] = BYTE_LENGTH,
        [16] = SHORT_LENGTH,  [19] = SHORT_LENGTH, [22] = SHORT_LENGTH, [23] = BYTE_LENGTH,
    };
    struct tm_async_format format;
    memset(format.lengths, UNKNOWN_LENGTH, sizeof format.lengths);
    memcpy(format.lengths, of_net11, sizeof of_net11);
    return format;
}

struct tm_async_batch tm_async_batch_open(const struct tm_event *event, struct tm_async_format *format)
{
    struct tm_cursor payload = tm_payload(event);
    uint32_t size = tm_read_u32(&payload);
    struct tm_async_batch batch = {.format = format, .in = tm_read_part(&payload, size)};
    if (tm_read_u8(&batch.in) != BATCH_VERSION)
        tm_cursor_fail(&batch.in);
    tm_skip(&batch.in, 2 * sizeof(uint32_t)); /* the size again, and the profiler's own number for the thread */
    batch.tid = (uint32_t)tm_read_u64(&batch.in);
    tm_skip(&batch.in, sizeof(uint32_t)); /* the number of records */
    batch.ticks = tm_read_u64(&batch.in);
    tm_skip(&batch.in, sizeof(uint64_t)); /* the ticks of the last record */
    return batch;
}

void tm_async_batch_shift(void *payload, size_t size, int64_t ticks)
{
    enum { VERSION_OFFSET = 4, TICKS_OFFSET = 25 };
    uint8_t *bytes = payload;
    uint64_t first_and_last[2];
    if (size < TICKS_OFFSET + sizeof first_and_last || bytes[VERSION_OFFSET] != BATCH_VERSION)
        return;
    memcpy(first_and_last, bytes + TICKS_OFFSET, sizeof first_and_last);
    first_and_last[0] += (uint64_t)ticks;
    first_and_last[1] += (uint64_t)ticks;
    memcpy(bytes + TICKS_OFFSET, first_and_last, sizeof first_and_last);
}

static struct tm_cursor read_body(struct tm_cursor *in, enum length length)
{
    size_t size = 0;
    if (length == BYTE_LENGTH)
        size = tm_read_u8(in);
    else if (length == SHORT_LENGTH)
        size = tm_read_u16(in);
    else if (length != NO_BODY)
        tm_cursor_fail(in);
    return tm_read_part(in, size);
}

static void read_metadata(struct tm_cursor *in, struct tm_async_format *format)
{
    enum { NUMBERS = 4 }; /* the clock's frequency, a moment in ticks and in UTC, and the size of a batch */
    for (unsigned i = 0; i < NUMBERS; i++)
        tm_read_varint(in);
    tm_skip(in, 1); /* the number of wrappers, through which the dispatcher calls methods */
    for (unsigned left = tm_read_u8(in); left; left--) {
        uint8_t kind = tm_read_u8(in);
        tm_skip(in, 1); /* its version */
        uint8_t length = tm_read_u8(in);
        if (!in->failed && format->lengths[kind] == UNKNOWN_LENGTH)
            format->lengths[kind] = length;
    }
}

/* Each address after the first is a zigzag difference. The runtime's own link to an awaited task has the address 0. */
static void read_callstack(struct tm_cursor *in, enum tm_async_step_kind kind, struct tm_async_record *record)
{
    record->step.kind = kind;
    tm_skip(in, 2); /* a reserved byte, and the wrapper's index */
    unsigned count = tm_read_u8(in);
    if (kind == TM_ASYNC_CREATE)
        tm_read_varint(in); /* the task that the thread was running */
    record->step.task = (uint32_t)tm_read_varint(in);
    record->is_truncated = count == TM_ASYNC_DEEPEST_STACK;
    uint64_t address = 0;
    for (unsigned i = 0; i < count; i++) {
        uint64_t number = tm_read_varint(in);
        address += i ? (number >> 1) ^ (0 - (number & 1)) : number;
        if (address)
            record->addresses[record->depth++] = address;
    }
}

/* False if the record is no step. */
static bool read_step(struct tm_cursor *body, unsigned kind, struct tm_async_record *record)
{
    record->depth = 0;
    record->is_truncated = false;
    switch (kind) {
    case CREATE_CALLSTACK:
        read_callstack(body, TM_ASYNC_CREATE, record);
        return true;
    case RESUME_CALLSTACK:
        read_callstack(body, TM_ASYNC_RESUME, record);
        return true;
    case SUSPEND_CALLSTACK:
        read_callstack(body, TM_ASYNC_SUSPEND, record);
        return true;
    case COMPLETE_CONTEXT:
        record->step = (struct tm_async_step){.kind = TM_ASYNC_COMPLETE};
        return true;
    default:
        return false;
    }
}

bool tm_async_batch_next(struct tm_async_batch *batch, struct tm_async_record *record)
{
    while (tm_left(&batch->in)) {
        uint8_t kind = tm_read_u8(&batch->in);
        record->ticks = batch->ticks += tm_read_varint(&batch->in);
        struct tm_cursor body = read_body(&batch->in, batch->format->lengths[kind]);
        if (kind == METADATA)
            read_metadata(&body, batch->format);
        bool is_step = read_step(&body, kind, record);
        if (body.failed)
            tm_cursor_fail(&batch->in);
        else if (is_step)
            return true;
    }
    return false;
}
