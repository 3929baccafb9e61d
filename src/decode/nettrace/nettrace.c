/* nettrace.c: the header, and the framing of blocks. */
#include "decode/nettrace/nettrace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uchar.h>

#include "base/clock.h"
#include "decode/nettrace/reader.h"
#include "event/recorder.h"
#include "io/sniff.h"

/* Runtimes write blocks of about 100 KB. */
enum { LARGEST_BLOCK = 64 << 20, LONGEST_TYPE_NAME = 64 };
enum { END_OF_STREAM = 0, TRACE_BLOCK = 1 };

static const struct block_kind {
    const char *name;
    void (*read)(struct tm_nettrace *, struct tm_cursor *);
} block_kinds[] = {
    [TRACE_BLOCK] = {.name = "Trace"},
    [2] = {.name = "EventBlock", .read = tm_nettrace_read_events},
    [3] = {.name = "MetadataBlock", .read = tm_nettrace_read_metadata},
    [4] = {.name = "SPBlock", .read = tm_nettrace_read_sequence_point},
    [5] = {.name = "StackBlock", .read = tm_nettrace_read_stacks},
    [6] = {.name = "ThreadBlock", .read = tm_nettrace_read_threads},
    [7] = {.name = "RemoveThreadBlock", .read = tm_nettrace_read_removed_threads},
    [8] = {.name = "LabelListBlock", .read = tm_nettrace_read_labels},
};

enum framing { FRAMED, ENDED, CUT, GARBLED };

struct frame {
    size_t kind; /* in block_kinds; past its end if unknown */
    uint32_t version, size;
    size_t head;
};

static struct tm_cursor peek(struct tm_source *source, size_t size)
{
    struct tm_span bytes = tm_source_peek(source, size);
    return tm_cursor_over(bytes, source->offset);
}

/* An object's tags, version and type name. Takes nothing. */
static enum framing peek_object(struct tm_source *source, struct frame *frame)
{
    if (TM_SPAN_HAS(tm_source_peek(source, 1), 0, "\1"))
        return ENDED;
    struct tm_span head = tm_source_peek(source, TM_OBJECT_HEAD);
    if (head.size < TM_OBJECT_HEAD)
        return CUT;
    uint32_t name_size = tm_u32_at(head, TM_OBJECT_NAME_SIZE_AT);
    /* Netperf may begin an object with tag 4. */
    if ((head.data[0] | 1) != TM_BEGIN_TAG || (head.data[1] | 1) != TM_BEGIN_TAG || head.data[2] != TM_NULL_TAG ||
        name_size > LONGEST_TYPE_NAME)
        return GARBLED;
    *frame = (struct frame){.kind = TM_COUNT(block_kinds),
                            .version = tm_u32_at(head, TM_OBJECT_VERSION_AT),
                            .head = TM_OBJECT_HEAD + name_size + 1};
    head = tm_source_peek(source, frame->head);
    if (head.size < frame->head)
        return CUT;
    for (size_t kind = TRACE_BLOCK; kind < TM_COUNT(block_kinds); kind++)
        if (strlen(block_kinds[kind].name) == name_size &&
            tm_span_has(head, TM_OBJECT_HEAD, block_kinds[kind].name, name_size))
            frame->kind = kind;
    return head.data[frame->head - 1] == TM_END_TAG ? FRAMED : GARBLED;
}

static enum framing peek_block(struct tm_source *source, unsigned version, struct frame *frame)
{
    if (version >= 6) {
        struct tm_cursor in = peek(source, 4);
        uint32_t word = tm_read_u32(&in);
        *frame = (struct frame){.kind = word >> 24, .size = word & 0xFFFFFF, .head = 4};
        if (in.failed)
            return CUT;
        return frame->kind == END_OF_STREAM ? ENDED : FRAMED;
    }
    enum framing framing = peek_object(source, frame);
    if (framing != FRAMED)
        return framing;
    size_t size_at = frame->head;
    frame->head += 4 + (0 - (source->offset + size_at)) % 4;
    struct tm_span head = tm_source_peek(source, frame->head);
    frame->size = tm_u32_at(head, size_at);
    return head.size < frame->head ? CUT : FRAMED;
}

/* The notes, once the consumer no longer writes to them. */
static struct tm_notes *notes_after_drain(const struct tm_stream *stream)
{
    stream->consumer.drain(stream->consumer.context);
    return stream->notes;
}

/* Skips to the next object of a known type. False if there is none. */
static bool find_next_block(struct tm_source *source, const struct tm_stream *stream)
{
    uint64_t start = source->offset;
    for (tm_source_take(source, tm_source_peek(source, 1).size);;) {
        struct tm_span bytes = tm_source_peek_some(source);
        if (!bytes.size)
            return false;
        if (source->offset - start > TM_LONGEST_WASTE) {
            tm_warn_loss(notes_after_drain(stream),
                         "no block follows within the search limit of 256 MiB, so the rest is not read");
            return false;
        }
        size_t skipped = 0;
        while (skipped < bytes.size && (bytes.data[skipped] | 1) != TM_BEGIN_TAG)
            skipped++;
        bool tag = skipped < bytes.size;
        tm_source_take(source, skipped);
        struct frame frame;
        if (tag && peek_object(source, &frame) == FRAMED && frame.kind < TM_COUNT(block_kinds))
            return true;
        tm_source_take(source, tag ? 1 : 0);
    }
}

/* Whether a block starts inside `bytes`, which shows that a size that reaches past the end is wrong. */
static bool holds_a_block(struct tm_span bytes)
{
    return memmem(bytes.data, bytes.size, "\n\0\0\0EventBlock\6", 15);
}

static enum framing read_block(struct tm_nettrace *reader, struct tm_source *source, struct tm_error *damage)
{
    struct frame frame;
    enum framing framing = peek_block(source, reader->version, &frame);
    if (framing == GARBLED)
        tm_error_set(damage, TM_ERROR_DAMAGED, source->offset, "the start of a block is damaged");
    if (framing != FRAMED)
        return framing;
    if (frame.size > LARGEST_BLOCK) {
        tm_error_set(damage, TM_ERROR_DAMAGED, source->offset,
                     "a block claims %" PRIu32 " bytes, over the block size limit of %d MiB", frame.size,
                     LARGEST_BLOCK >> 20);
        return GARBLED;
    }
    size_t whole = frame.head + frame.size + (reader->version < 6);
    struct tm_span bytes = tm_source_peek(source, whole);
    bool cut = bytes.size < whole;
    if (reader->version < 6 && (cut ? holds_a_block((struct tm_span){bytes.data + frame.head, bytes.size - frame.head})
                                    : bytes.data[whole - 1] != TM_END_TAG)) {
        tm_error_set(damage, TM_ERROR_DAMAGED, source->offset, "a block is damaged: it does not end where it says");
        return GARBLED;
    }
    struct tm_cursor in =
        tm_cursor_over((struct tm_span){bytes.data + frame.head, TM_MIN(frame.size, bytes.size - frame.head)},
                       source->offset + frame.head);
    if (frame.kind < TM_COUNT(block_kinds) && block_kinds[frame.kind].read) {
        block_kinds[frame.kind].read(reader, &in);
        if (!cut)
            tm_cursor_check(&in, block_kinds[frame.kind].name, damage);
    } else if (reader->version < 6) { /* only version 6 allows for new kinds */
        tm_error_set(damage, TM_ERROR_DAMAGED, source->offset, "a block is damaged or of an unknown type");
    }
    tm_source_take(source, bytes.size);
    return cut ? CUT : FRAMED;
}

static void read_blocks(struct tm_nettrace *reader, struct tm_source *source)
{
    const struct tm_stream *stream = reader->stream;
    struct tm_error damage;
    enum framing framing;
    do {
        damage.kind = TM_ERROR_NONE;
        framing = read_block(reader, source, &damage);
        if (framing == ENDED) {
            /* One damaged byte can look like the end, so what follows it counts. */
            tm_source_take(source, reader->version >= 6 ? 4 : 1);
            uint64_t offset = source->offset;
            if (reader->version >= 6 ? tm_u64_at(tm_source_peek(source, 8), 0) != 0 : find_next_block(source, stream)) {
                tm_error_set(&damage, TM_ERROR_DAMAGED, offset, "the trace is damaged: data follows its end mark");
                framing = reader->version >= 6 ? ENDED : FRAMED;
            }
        }
        if (damage.kind)
            tm_warn_damage(notes_after_drain(stream), &damage);
    } while (framing == FRAMED || (framing == GARBLED && find_next_block(source, stream)));
    tm_source_drain(source);
    struct tm_notes *notes = notes_after_drain(stream);
    if (source->error.kind) {
        tm_warn_damage(notes, &source->error);
    } else if (framing == CUT) {
        tm_error_set(&damage, TM_ERROR_CUT, source->offset + tm_source_peek_some(source).size,
                     "the trace is cut short");
        tm_warn_damage(notes, &damage);
    }
    if (reader->undefined_events) {
        tm_error_set(&damage, TM_ERROR_DAMAGED, reader->first_undefined,
                     "%" PRIu64 " events are damaged: the trace does not define their type", reader->undefined_events);
        tm_warn_damage(notes, &damage);
    }
}

static void read_clock(struct tm_cursor *in, struct tm_trace_header *header)
{
    header->start_utc = tm_read_system_time(in);
    header->start_ticks = (int64_t)tm_read_u64(in);
    int64_t frequency = (int64_t)tm_read_u64(in);
    header->tick = frequency > 0 ? 1e9 / (double)frequency : 0;
    header->pointer_size = tm_read_u32(in);
}

static void read_properties(struct tm_pool *pool, struct tm_cursor *in, struct tm_trace_header *header)
{
    for (uint32_t count = tm_read_u32(in); count && !in->failed; count--) {
        const char *key = tm_from_utf8(pool, tm_nettrace_read_string(in));
        uint32_t value = (uint32_t)strtoul(tm_from_utf8(pool, tm_nettrace_read_string(in)), NULL, 10);
        if (strcmp(key, "ProcessId") == 0)
            header->pid = value;
        else if (strcmp(key, "HardwareThreadCount") == 0)
            header->processors = value;
        else if (strcmp(key, "ExpectedCPUSamplingRate") == 0)
            header->sample_interval = value;
    }
}

static bool fail_in_header(struct tm_source *source, enum framing framing, struct tm_error *error)
{
    if (framing == CUT)
        return tm_fail(
            error, TM_ERROR_CUT, source->offset + tm_source_peek_some(source).size,
            "the trace is cut short inside its header, before any event; copy the file again, or record anew");
    return tm_fail(error, TM_ERROR_DAMAGED, source->offset,
                   "the trace's header is damaged; copy the file again, or record anew");
}

static bool fail_for_version(uint64_t offset, uint32_t version, struct tm_error *error)
{
    if (version < 3)
        return tm_fail(error, TM_ERROR_UNSUPPORTED, offset,
                       "netperf version %" PRIu32 " is older than tracemill reads; record with .NET Core 2.1 or later",
                       version);
    return tm_fail(error, TM_ERROR_UNSUPPORTED, offset,
                   "nettrace version %" PRIu32 " is newer than this tracemill reads (4 to 6); upgrade tracemill",
                   version);
}

static bool read_header_6(struct tm_source *source, struct tm_stream *stream, struct tm_error *error)
{
    enum { MAJOR_VERSION_AT = 4, FIRST_BLOCK_AT = 12, START_SIZE = 16 };
    struct tm_span start = tm_source_peek(source, START_SIZE);
    if (start.size < START_SIZE)
        return fail_in_header(source, CUT, error);
    stream->header.version = tm_u32_at(start, MAJOR_VERSION_AT);
    uint32_t word = tm_u32_at(start, FIRST_BLOCK_AT), size = word & 0xFFFFFF;
    if (stream->header.version > 6)
        return fail_for_version(source->offset + MAJOR_VERSION_AT, stream->header.version, error);
    if (stream->header.version < 6 || word >> 24 != TRACE_BLOCK)
        return fail_in_header(source, GARBLED, error);
    tm_source_take(source, START_SIZE);
    struct tm_cursor in = peek(source, size);
    if (tm_left(&in) < size)
        return fail_in_header(source, CUT, error);
    read_clock(&in, &stream->header);
    read_properties(stream->pool, &in, &stream->header);
    tm_source_take(source, size);
    return !in.failed || fail_in_header(source, GARBLED, error);
}

static bool read_header_object(struct tm_source *source, struct tm_trace_header *header, struct tm_error *error)
{
    enum { SERIALIZER_SIZE = 24, FIELDS_SIZE = 49 };
    if (tm_source_peek(source, SERIALIZER_SIZE).size < SERIALIZER_SIZE)
        return fail_in_header(source, CUT, error);
    tm_source_take(source, SERIALIZER_SIZE);
    struct frame frame;
    enum framing framing = peek_object(source, &frame);
    if (framing != FRAMED)
        return fail_in_header(source, framing, error);
    if (frame.version < 3 || (frame.version > 5 && frame.kind == TRACE_BLOCK))
        return fail_for_version(source->offset + TM_OBJECT_VERSION_AT, frame.version, error);
    if (frame.kind != TRACE_BLOCK)
        return fail_in_header(source, GARBLED, error);
    tm_source_take(source, frame.head);
    struct tm_cursor in = peek(source, FIELDS_SIZE);
    header->version = frame.version;
    read_clock(&in, header);
    header->pid = tm_read_u32(&in);
    header->processors = tm_read_u32(&in);
    header->sample_interval = tm_read_u32(&in);
    tm_skip(&in, 1);
    if (in.failed)
        return fail_in_header(source, CUT, error);
    tm_source_take(source, FIELDS_SIZE);
    return true;
}

bool tm_nettrace_recognize(struct tm_source *source)
{
    struct tm_span magic = tm_span_of("Nettrace");
    struct tm_span head = tm_source_peek(source, magic.size);
    if (head.size && tm_span_has(magic, 0, head.data, head.size))
        return true;
    return tm_sniff_serialized(source) == TM_SERIALIZED_EVENTS;
}

/* The recorder's files start with the definition of one of its events. Takes nothing. */
static bool is_recorded_by_tracemill(struct tm_source *source)
{
    static const char16_t provider[] = u"" TM_RECORDER_PROVIDER;
    enum { FIRST_NAME_ENDS_BY = 112 };
    struct tm_span start = tm_source_peek(source, FIRST_NAME_ENDS_BY);
    return start.size && memmem(start.data, TM_MIN(start.size, FIRST_NAME_ENDS_BY), provider, sizeof provider);
}

/* The runtime traces its own process. Version 6 without one process is a recording of the machine's kernel. */
static struct tm_traits traits_of(const struct tm_trace_header *header, bool is_ours)
{
    if (is_ours)
        return (struct tm_traits){.recorder = TM_RECORDER_TRACEMILL, .rundown = true};
    if (header->version >= 6 && header->pid == TM_NO_ID)
        return (struct tm_traits){.recorder = TM_RECORDER_COLLECT_LINUX};
    return (struct tm_traits){.recorder = TM_RECORDER_EVENTPIPE, .rundown = true};
}

static bool read_header(struct tm_source *source, struct tm_stream *stream, struct tm_error *error)
{
    struct tm_trace_header *header = &stream->header;
    enum { MAGIC_SIZE = 8, RESERVED_AT = 8, START_SIZE = 12 };
    struct tm_span magic = tm_source_peek(source, START_SIZE);
    if (magic.size < START_SIZE)
        return fail_in_header(source, CUT, error);
    bool nettrace = TM_SPAN_HAS(magic, 0, "Nettrace"), modern = nettrace && tm_u32_at(magic, RESERVED_AT) == 0;
    tm_source_take(source, nettrace ? MAGIC_SIZE : 0);
    if (!(modern ? read_header_6(source, stream, error) : read_header_object(source, header, error)))
        return false;
    if (header->tick <= 0 || (header->pointer_size != 4 && header->pointer_size != 8))
        return fail_in_header(source, GARBLED, error);
    header->format = header->version == 3 ? "netperf" : "nettrace";
    header->traits = traits_of(header, header->version == 4 && is_recorded_by_tracemill(source));
    if (header->sample_interval < 10000) /* none, or not in nanoseconds */
        header->sample_interval = 1000000;
    return true;
}

bool tm_nettrace_decode(struct tm_source *source, struct tm_stream *stream, struct tm_error *error)
{
    if (!read_header(source, stream, error))
        return false;
    struct tm_nettrace reader = {
        .stream = stream,
        .version = stream->header.version,
        .definitions = tm_interner_make(stream->pool),
        .metadata = tm_id_map_make(stream->pool),
        .stacks = tm_id_map_make(stream->pool),
        .label_activities = tm_id_map_make(stream->pool),
        .label_versions = tm_id_map_make(stream->pool),
        .threads = tm_table_make(stream->pool, sizeof(uint64_t), sizeof(struct tm_nettrace_thread)),
        .stack_limit = TM_RUNTIME_STACK_LIMIT,
    };
    read_blocks(&reader, source);
    if (source->error.kind == TM_ERROR_NONE || source->error.kind == TM_ERROR_CUT ||
        source->error.kind == TM_ERROR_DAMAGED)
        return true;
    *error = source->error;
    return false;
}
