#include "decode/etl/log.h"

#include "base/clock.h"
#include "decode/etl/unpack.h"

/* Windows allows buffers of up to 16 MiB. */
enum { BUFFER_HEAD = 72, LARGEST_BUFFER = 32 << 20 };
enum { WIDE_PROCESSOR = 0x20, COMPRESSED = 0x40, EVENTS_LOST = 0x02, BUFFER_LOST = 0x04 };
enum { LZNT1 = 2, XPRESS_HUFFMAN = 4, CIRCULAR = 0x2 };
enum { SYSTEM_TIME = 2, CPU_CYCLES = 3 };

void tm_etl_warn(const struct tm_etl_log *log, struct tm_notes *notes, enum tm_error_kind kind, uint64_t offset,
                 const char *what)
{
    struct tm_error damage;
    tm_error_set(&damage, kind, offset, "%s%s%s", what, log->file.name ? " in " : "",
                 log->file.name ? log->file.name : "");
    tm_warn_damage(notes, &damage);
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
    return (struct tm_span){out->at,
                            (log->method == LZNT1            ? tm_unpack_lznt1
                             : log->method == XPRESS_HUFFMAN ? tm_unpack_xpress_huffman
                                                             : tm_unpack_xpress)(packed, out->at, buffer->used)};
}

struct shape {
    uint32_t buffer_size, buffers_written;
    bool circular;
};

static bool read_header(struct tm_pool *pool, struct tm_etl_log *log, struct shape *shape, struct tm_error *error)
{
    uint8_t bytes[BUFFER_HEAD + 32 + 288];
    struct tm_span start = {bytes, tm_region_read(log->file.region, 0, bytes, sizeof bytes)};
    if (start.size < BUFFER_HEAD + 32 + 272)
        return tm_fail(
            error, TM_ERROR_CUT, start.size,
            "the trace is cut short inside its header, before any event; copy the file again, or record anew");
    struct tm_span record = {bytes + BUFFER_HEAD, start.size - BUFFER_HEAD},
                   fields = {record.data + 32, record.size - 32};
    size_t clock_at = tm_u8_at(record, 2) == 1 ? 240 : 248;
    uint32_t clock = tm_u32_at(fields, clock_at + 24), pointer_size = tm_u32_at(fields, 44);
    double frequency = clock == SYSTEM_TIME  ? 1e7
                       : clock == CPU_CYCLES ? 1e6 * tm_u32_at(fields, 52)
                                             : (double)(int64_t)tm_u64_at(fields, clock_at + 8);
    if (frequency <= 0 || (pointer_size != 4 && pointer_size != 8))
        return tm_fail(error, TM_ERROR_DAMAGED, BUFFER_HEAD,
                       "the trace's header is damaged; copy the file again, or record anew");
    log->header = (struct tm_trace_header){
        .format = "etl",
        .pointer_size = pointer_size,
        .processors = tm_u32_at(fields, 12),
        .system = tm_format(pool, "Windows build %u", tm_u32_at(fields, 8) & 0xFFFFFF),
        .pid = TM_NO_ID,
        .start_utc = tm_from_file_time(tm_u64_at(fields, clock_at + 16)),
        .start_ticks = tm_etl_first_ticks(record),
        .tick = 1e9 / frequency,
        .sample_interval = 1000000,
        .ordered = true,
    };
    log->events_lost = tm_u32_at(fields, 48);
    log->buffers_lost = tm_u32_at(fields, clock_at + 28);
    log->method = tm_u32_at(start, 44);
    *shape = (struct shape){tm_u32_at(fields, 0), tm_u32_at(fields, 36), tm_u32_at(fields, 32) & CIRCULAR};
    return true;
}

static bool is_sound(struct tm_span head)
{
    uint32_t size = tm_u32_at(head, 0), used = tm_u32_at(head, 48);
    return size >= BUFFER_HEAD && size <= LARGEST_BUFFER && used >= BUFFER_HEAD &&
           used <= (tm_u16_at(head, 52) & COMPRESSED ? LARGEST_BUFFER : size);
}

/* A log that has wrapped starts in mid-file. */
static void unwrap(struct tm_pool *pool, struct tm_etl_log *log)
{
    tm_etl_bytes scratch = {0}, records = {0};
    TM_EACH_ROW(struct tm_etl_lane, lane, &log->lanes) {
        TM_EACH(struct tm_etl_buffer, buffer, &lane->buffers) {
            struct tm_etl_buffer start = *buffer;
            start.used = start.compressed ? start.used : TM_MIN(start.used, 24);
            buffer->first_ticks = tm_etl_first_ticks(tm_etl_load_buffer(pool, log, &start, &scratch, &records));
        }
        TM_SORT(pool, &lane->buffers, tm_by_i64, NULL);
    }
}

/* False if the chain broke or was cut. */
static bool walk_chain(struct tm_pool *pool, struct tm_etl_log *log, struct shape shape, uint32_t *count,
                       struct tm_notes *notes)
{
    static const uint8_t zeros[BUFFER_HEAD];
    bool even = shape.buffer_size >= 1024, whole = true, flagged = false; /* all buffers so far have that size */
    for (uint64_t offset = 0, end = log->file.region.size; offset < end;) {
        uint8_t bytes[BUFFER_HEAD];
        struct tm_span head = {bytes, tm_region_read(log->file.region, offset, bytes, sizeof bytes)};
        uint32_t size = tm_u32_at(head, 0), flags = tm_u16_at(head, 52);
        bool blank = head.size && memcmp(bytes, zeros, head.size) == 0, sound = is_sound(head);
        if (!blank &&
            (head.size < BUFFER_HEAD || (sound && size > end - offset &&
                                         !(even && size != shape.buffer_size && !(flags & COMPRESSED) && offset)))) {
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
            tm_table_put(&log->lanes, &(uint64_t){flags & WIDE_PROCESSOR ? tm_u16_at(head, 40) : tm_u8_at(head, 40)});
        TM_PUSH(pool, &lane->buffers,
                (struct tm_etl_buffer){0, offset + BUFFER_HEAD, size - BUFFER_HEAD, tm_u32_at(head, 48) - BUFFER_HEAD,
                                       flags & COMPRESSED});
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
