#include "decode/etl/log.h"

#include "base/clock.h"
#include "io/containers/xca/unpack.h"
#include "io/fingerprint.h"

/* Windows allows buffers of up to 16 MiB. */
enum { BUFFER_HEAD = 72, LARGEST_BUFFER = 32 << 20 };
enum { WIDE_PROCESSOR = 0x20, COMPRESSED = 0x40, EVENTS_LOST = 0x02, BUFFER_LOST = 0x04 };
enum { LZNT1 = 2, XPRESS_HUFFMAN = 4, CIRCULAR = 0x2 };
enum { SYSTEM_TIME = 2, CPU_CYCLES = 3 };
enum { SMALLEST_BUFFER = 1024, BUILD_MASK = 0xFFFFFF };

/* In the head of a buffer, WMI_BUFFER_HEADER. */
enum { BUFFER_SIZE_AT = 0, BUFFER_PROCESSOR_AT = 40, BUFFER_METHOD_AT = 44, BUFFER_USED_AT = 48, BUFFER_FLAGS_AT = 52 };
/* In the head of the first record, which is a kernel record. Any record has its time within TICKS_END bytes. */
enum { RECORD_KIND_AT = 2, RECORD_HOOK_AT = 6, RECORD_HEAD = 32, TICKS_END = 24 };
enum { KIND_32_BIT = 1 };
/* In that record's payload, TRACE_LOGFILE_HEADER. Two pointers come before its clock block. */
enum {
    LOG_BUFFER_SIZE_AT = 0,
    LOG_BUILD_AT = 8,
    LOG_PROCESSORS_AT = 12,
    LOG_END_TIME_AT = 16,
    LOG_MODE_AT = 32,
    LOG_BUFFERS_WRITTEN_AT = 36,
    LOG_POINTER_SIZE_AT = 44,
    LOG_EVENTS_LOST_AT = 48,
    LOG_MEGAHERTZ_AT = 52,
    LOG_CLOCK_32_AT = 240,
    LOG_CLOCK_64_AT = 248,
    LOG_LEAST_SIZE = 272,
    LOG_MOST_SIZE = 288,
};
/* In the clock block. */
enum { CLOCK_FREQUENCY_AT = 8, CLOCK_START_AT = 16, CLOCK_KIND_AT = 24, CLOCK_BUFFERS_LOST_AT = 28 };

static const struct tm_traits traits = {
    .recorder = TM_RECORDER_ETW,
    .ordered_events = true,
    .windows_images = true,
    .thread_names = true,
    .rundown = true,
};

bool tm_etl_recognize(struct tm_source *source)
{
    struct tm_span head = tm_source_peek(source, BUFFER_HEAD + RECORD_HEAD);
    bool is_kernel_record = TM_SPAN_HAS(head, BUFFER_HEAD + RECORD_KIND_AT, "\1\xc0") ||
                            TM_SPAN_HAS(head, BUFFER_HEAD + RECORD_KIND_AT, "\2\xc0");
    return is_kernel_record && TM_SPAN_HAS(head, BUFFER_HEAD + RECORD_HOOK_AT, "\0\0");
}

void tm_etl_warn(const struct tm_etl_log *log, struct tm_notes *notes, enum tm_error_kind kind, uint64_t offset,
                 const char *what)
{
    struct tm_error damage;
    tm_error_set(&damage, kind, offset, "%s%s%s", what, log->file.name ? " in " : "",
                 log->file.name ? log->file.name : "");
    tm_warn_damage(notes, &damage);
}

static size_t unpack(uint32_t method, struct tm_span packed, uint8_t *out, size_t size)
{
    if (method == LZNT1)
        return tm_unpack_lznt1(packed, out, size);
    if (method == XPRESS_HUFFMAN)
        return tm_unpack_xpress_huffman(packed, out, size);
    return tm_unpack_xpress(packed, out, size);
}

struct tm_span tm_etl_load_buffer(struct tm_pool *pool, const struct tm_etl_log *log,
                                  const struct tm_etl_buffer *buffer, tm_etl_bytes *scratch, tm_etl_bytes *out)
{
    TM_RESERVE(pool, out, buffer->used + TM_UNPACK_SLACK);
    if (!buffer->compressed)
        return (struct tm_span){out->at, tm_region_read(log->file.region, buffer->offset, out->at, buffer->used)};
    TM_RESERVE(pool, scratch, buffer->size + TM_UNPACK_SLACK);
    struct tm_span packed = {scratch->at, tm_region_read(log->file.region, buffer->offset, scratch->at, buffer->size)};
    memset(scratch->at + packed.size, 0, TM_UNPACK_SLACK);
    return (struct tm_span){out->at, unpack(log->method, packed, out->at, buffer->used)};
}

struct shape {
    uint32_t buffer_size, buffers_written;
    bool circular;
};

static double ticks_per_second(struct tm_span fields, size_t clock_at)
{
    uint32_t clock = tm_u32_at(fields, clock_at + CLOCK_KIND_AT);
    if (clock == SYSTEM_TIME)
        return 1e7;
    if (clock == CPU_CYCLES)
        return 1e6 * tm_u32_at(fields, LOG_MEGAHERTZ_AT);
    return (double)(int64_t)tm_u64_at(fields, clock_at + CLOCK_FREQUENCY_AT);
}

static bool read_header(struct tm_pool *pool, struct tm_etl_log *log, struct shape *shape, struct tm_error *error)
{
    uint8_t bytes[BUFFER_HEAD + RECORD_HEAD + LOG_MOST_SIZE];
    struct tm_span start = {bytes, tm_region_read(log->file.region, 0, bytes, sizeof bytes)};
    if (start.size < BUFFER_HEAD + RECORD_HEAD + LOG_LEAST_SIZE)
        return tm_fail(
            error, TM_ERROR_CUT, start.size,
            "the trace is cut short inside its header, before any event; copy the file again, or record anew");
    struct tm_span record = {bytes + BUFFER_HEAD, start.size - BUFFER_HEAD},
                   fields = {record.data + RECORD_HEAD, record.size - RECORD_HEAD};
    size_t clock_at = tm_u8_at(record, RECORD_KIND_AT) == KIND_32_BIT ? LOG_CLOCK_32_AT : LOG_CLOCK_64_AT;
    uint32_t pointer_size = tm_u32_at(fields, LOG_POINTER_SIZE_AT);
    double frequency = ticks_per_second(fields, clock_at);
    if (frequency <= 0 || (pointer_size != 4 && pointer_size != 8))
        return tm_fail(error, TM_ERROR_DAMAGED, BUFFER_HEAD,
                       "the trace's header is damaged; copy the file again, or record anew");
    log->build = tm_u32_at(fields, LOG_BUILD_AT) & BUILD_MASK;
    log->header = (struct tm_trace_header){
        .format = "etl",
        .pointer_size = pointer_size,
        .processors = tm_u32_at(fields, LOG_PROCESSORS_AT),
        .system = tm_format(pool, "Windows build %u", log->build),
        .pid = TM_NO_ID,
        .start_utc = tm_from_file_time(tm_u64_at(fields, clock_at + CLOCK_START_AT)),
        .start_ticks = tm_etl_first_ticks(record),
        .tick = 1e9 / frequency,
        .sample_interval = 1000000,
        .traits = traits,
    };
    log->events_lost = tm_u32_at(fields, LOG_EVENTS_LOST_AT);
    log->buffers_lost = tm_u32_at(fields, clock_at + CLOCK_BUFFERS_LOST_AT);
    log->method = tm_u32_at(start, BUFFER_METHOD_AT);
    *shape = (struct shape){
        .buffer_size = tm_u32_at(fields, LOG_BUFFER_SIZE_AT),
        .buffers_written = tm_u32_at(fields, LOG_BUFFERS_WRITTEN_AT),
        .circular = tm_u32_at(fields, LOG_MODE_AT) & CIRCULAR,
    };
    return true;
}

/* Closing a log writes its end time and its counts into the header, and may add records to the first buffer. What
 * stays is the thread, process and time of the header's record, and the start time. */
const char *tm_etl_fingerprint(struct tm_pool *pool, struct tm_region region, bool was_read_whole)
{
    uint8_t bytes[BUFFER_HEAD + RECORD_HEAD + LOG_MOST_SIZE] = {0};
    tm_region_read(region, 0, bytes, sizeof bytes);
    struct tm_span start = {bytes, sizeof bytes}, record = {bytes + BUFFER_HEAD, RECORD_HEAD},
                   fields = {record.data + RECORD_HEAD, LOG_MOST_SIZE};
    size_t clock_at = tm_u8_at(record, RECORD_KIND_AT) == KIND_32_BIT ? LOG_CLOCK_32_AT : LOG_CLOCK_64_AT;
    uint8_t lasting[TICKS_END + sizeof(uint64_t)];
    memcpy(lasting, record.data, TICKS_END);
    memcpy(lasting + TICKS_END, fields.data + clock_at + CLOCK_START_AT, sizeof(uint64_t));
    bool is_closed = tm_u64_at(fields, LOG_END_TIME_AT) != 0;
    return tm_fingerprint_region(pool, region, tm_u32_at(start, BUFFER_SIZE_AT),
                                 (struct tm_span){lasting, sizeof lasting}, was_read_whole && is_closed);
}

static bool is_sound(struct tm_span head)
{
    uint32_t size = tm_u32_at(head, BUFFER_SIZE_AT), used = tm_u32_at(head, BUFFER_USED_AT);
    return size >= BUFFER_HEAD && size <= LARGEST_BUFFER && used >= BUFFER_HEAD &&
           used <= (tm_u16_at(head, BUFFER_FLAGS_AT) & COMPRESSED ? LARGEST_BUFFER : size);
}

/* A log that has wrapped starts in mid-file. */
static void unwrap(struct tm_pool *pool, struct tm_etl_log *log)
{
    tm_etl_bytes scratch = {0}, records = {0};
    TM_EACH_ROW(struct tm_etl_lane, lane, &log->lanes) {
        TM_EACH(struct tm_etl_buffer, buffer, &lane->buffers) {
            struct tm_etl_buffer start = *buffer;
            start.used = start.compressed ? start.used : TM_MIN(start.used, TICKS_END);
            struct tm_span head = tm_etl_load_buffer(pool, log, &start, &scratch, &records);
            buffer->first_ticks = tm_etl_first_ticks(head);
            if (tm_etl_starts_with_event(head))
                continue;
            struct tm_cursor in = tm_cursor_over(tm_etl_load_buffer(pool, log, buffer, &scratch, &records), 0);
            struct tm_etl_record first;
            if (tm_etl_next_record(&in, &first))
                buffer->first_ticks = first.ticks;
        }
        TM_SORT(pool, &lane->buffers, tm_by_i64, NULL);
    }
}

/* False if the chain broke or was cut. */
static bool walk_chain(struct tm_pool *pool, struct tm_etl_log *log, struct shape shape, uint32_t *count,
                       struct tm_notes *notes)
{
    static const uint8_t zeros[BUFFER_HEAD];
    bool even = shape.buffer_size >= SMALLEST_BUFFER, whole = true,
         flagged = false; /* all buffers so far have that size */
    for (uint64_t offset = 0, end = log->file.region.size; offset < end;) {
        uint8_t bytes[BUFFER_HEAD];
        struct tm_span head = {bytes, tm_region_read(log->file.region, offset, bytes, sizeof bytes)};
        uint32_t size = tm_u32_at(head, BUFFER_SIZE_AT), flags = tm_u16_at(head, BUFFER_FLAGS_AT);
        bool blank = head.size && memcmp(bytes, zeros, head.size) == 0, sound = is_sound(head);
        bool has_odd_size = even && size != shape.buffer_size && !(flags & COMPRESSED) && offset;
        bool is_cut = head.size < BUFFER_HEAD || (sound && size > end - offset && !has_odd_size);
        if (!blank && is_cut) {
            tm_etl_warn(log, notes, TM_ERROR_CUT, end, "the trace is cut short");
            return false;
        }
        if (!sound || size > end - offset) { /* room that was set aside and never written is blank */
            if (!blank)
                tm_etl_warn(log, notes, TM_ERROR_DAMAGED, offset,
                            size > LARGEST_BUFFER
                                ? "a buffer is damaged: it claims more than the block size limit of 32 MiB"
                                : "the header of a buffer is damaged");
            whole &= blank;
            if (!even)
                return whole;
            offset += shape.buffer_size;
            continue;
        }
        struct tm_etl_lane *lane =
            tm_table_put(&log->lanes, &(uint64_t){flags & WIDE_PROCESSOR ? tm_u16_at(head, BUFFER_PROCESSOR_AT)
                                                                         : tm_u8_at(head, BUFFER_PROCESSOR_AT)});
        TM_PUSH(pool, &lane->buffers,
                (struct tm_etl_buffer){.offset = offset + BUFFER_HEAD,
                                       .size = size - BUFFER_HEAD,
                                       .used = tm_u32_at(head, BUFFER_USED_AT) - BUFFER_HEAD,
                                       .compressed = flags & COMPRESSED});
        if (flags & (EVENTS_LOST | BUFFER_LOST) && !log->events_lost && !log->buffers_lost && !flagged)
            tm_warn_loss(notes, "the recorder lost events, and did not count them; record with a larger buffer "
                                "(PerfView /BufferSizeMB) or fewer events");
        flagged |= (flags & (EVENTS_LOST | BUFFER_LOST)) != 0;
        even &= size == shape.buffer_size;
        offset += size;
        ++*count;
    }
    return whole;
}

bool tm_etl_log_open(struct tm_pool *pool, struct tm_etl_log *log, struct tm_etl_file file, struct tm_notes *notes,
                     struct tm_error *error)
{
    *log =
        (struct tm_etl_log){.file = file, .lanes = tm_table_make(pool, sizeof(uint64_t), sizeof(struct tm_etl_lane))};
    struct shape shape;
    if (!read_header(pool, log, &shape, error))
        return false;
    uint32_t count = 0;
    if (walk_chain(pool, log, shape, &count, notes) && !shape.circular && count < shape.buffers_written)
        tm_etl_warn(log, notes, TM_ERROR_CUT, file.region.size,
                    tm_format(pool, "the trace is cut short after %u of its %u buffers", count, shape.buffers_written));
    if (shape.circular)
        unwrap(pool, log);
    return true;
}
