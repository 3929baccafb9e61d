#include <inttypes.h>

#include "decode/perf/deliver.h"
#include "decode/perf/packed.h"
#include "decode/perf/perf_data.h"
#include "io/spool.h"

#define MAGIC "PERFILE2"
#define BIG_ENDIAN_MAGIC "2ELIFREP"
#define USE_PERF_SCRIPT "give tracemill the output of `perf script` for it"

enum { PIPE_HEADER_SIZE = 16, FILE_HEADER_SIZE = 104, SECTION_SIZE = 16, SMALLEST_ATTRIBUTE = 64 };
enum { LONGEST_RECORD = UINT16_MAX, LONGEST_SECTION = 256 << 20 };
enum { RECORDS_AS_PROOF = 4, SEARCH_STEP = RECORDS_AS_PROOF * LONGEST_RECORD, MOST_GAPS = 1000 };
/* Real stack copies can compress several thousand times, far more than whole files do. */
enum { STACK_COPY_SIZE = 4096, STACK_COPY_DISCOUNT = 16 };

struct section {
    uint64_t offset, size;
};

struct file_header {
    uint64_t attribute_size; /* with the section of its ids */
    struct section attributes, data;
    uint64_t features; /* the first 64 bits; later features are of no use here */
};

struct reader {
    struct tm_pool *pool;
    struct tm_source *source;
    struct tm_notes *notes;
    struct tm_perf_setup setup;
    struct tm_perf_delivery *delivery;
    struct tm_perf_unpacker *unpacker; /* NULL until a packed record comes */
    uint64_t unpacked_size;            /* as it counts towards the limit of expansion */
    unsigned gaps;
    struct tm_error damage; /* why reading stopped early, if it did */
    bool has_processor_trace;
};

bool tm_perf_data_recognize(struct tm_source *source)
{
    struct tm_span head = tm_source_peek(source, sizeof MAGIC - 1);
    return TM_SPAN_HAS(head, 0, MAGIC) || TM_SPAN_HAS(head, 0, BIG_ENDIAN_MAGIC);
}

static bool fail_as_cut(struct reader *reader)
{
    struct tm_source *source = reader->source;
    return tm_fail(&reader->damage, TM_ERROR_CUT, source->offset + tm_source_peek_some(source).size,
                   "the recording is cut short");
}

static bool skip(struct reader *reader, uint64_t size)
{
    while (size) {
        size_t at_hand = tm_source_peek_some(reader->source).size;
        if (!at_hand)
            return fail_as_cut(reader);
        if (!tm_check_expansion(reader->source, &reader->damage))
            return false;
        at_hand = TM_MIN(at_hand, size);
        tm_source_take(reader->source, at_hand);
        size -= at_hand;
    }
    return true;
}

static void take_plain_record(struct reader *reader, const struct tm_perf_record *record)
{
    if (record->type < TM_PERF_RECORD_ATTR)
        tm_perf_delivery_add(reader->delivery, record);
    else if (record->type == TM_PERF_RECORD_FINISHED_ROUND)
        tm_perf_delivery_end_round(reader->delivery);
    else
        tm_perf_setup_add_record(&reader->setup, record);
}

static bool take_packed_record(struct reader *reader, const struct tm_perf_record *packed)
{
    if (!reader->unpacker)
        reader->unpacker = tm_perf_unpacker_create(reader->pool);
    tm_perf_unpacker_add(reader->unpacker, packed);
    struct tm_perf_record record;
    enum tm_perf_framing framing;
    while ((framing = tm_perf_unpacker_next(reader->unpacker, &record)) == TM_PERF_WHOLE) {
        reader->unpacked_size += record.size < STACK_COPY_SIZE ? record.size : record.size / STACK_COPY_DISCOUNT;
        take_plain_record(reader, &record);
    }
    uint64_t offset = reader->source->offset;
    if (framing == TM_PERF_GARBLED)
        return tm_fail(&reader->damage, TM_ERROR_DAMAGED, offset - packed->size,
                       "the compressed records are damaged from here on");
    return tm_check_unpacked_size(offset, reader->unpacked_size, &reader->damage) ||
           tm_fail(&reader->damage, TM_ERROR_LIMIT, TM_NO_OFFSET,
                   "has compressed records that are past the expansion limit; if it is no decompression "
                   "bomb, " USE_PERF_SCRIPT);
}

static bool take_tracing_data(struct reader *reader, uint32_t size)
{
    if (size <= LONGEST_SECTION)
        tm_perf_setup_add_feature(&reader->setup, TM_PERF_FEATURE_TRACING_DATA, tm_source_peek(reader->source, size));
    return skip(reader, size);
}

/* Two kinds of record are followed by bytes that their size does not count. */
static bool take_record(struct reader *reader, const struct tm_perf_record *record)
{
    switch (record->type) {
    case TM_PERF_RECORD_COMPRESSED:
    case TM_PERF_RECORD_COMPRESSED2:
        return take_packed_record(reader, record);
    case TM_PERF_RECORD_TRACING_DATA:
        return take_tracing_data(reader, tm_u32_at(record->body, 0));
    case TM_PERF_RECORD_AUXTRACE:
        reader->has_processor_trace = true;
        return skip(reader, tm_u64_at(record->body, 0));
    default:
        take_plain_record(reader, record);
        return true;
    }
}

/* Whether several likely records follow each other, or one or more fill `bytes`. */
static bool starts_records(struct tm_span bytes)
{
    for (int i = 0; i < RECORDS_AS_PROOF && bytes.size; i++) {
        struct tm_perf_record record;
        if (tm_perf_record_at(bytes, &record) != TM_PERF_WHOLE || record.size % sizeof(uint64_t))
            return false;
        if (record.type > TM_PERF_RECORD_CALLCHAIN_DEFERRED && record.type != TM_PERF_RECORD_FINISHED_ROUND)
            return false;
        bytes = (struct tm_span){bytes.data + record.size, bytes.size - record.size};
    }
    return true;
}

/* Takes the bytes up to the next records. False if there are none. */
static bool find_records(struct tm_source *source, uint64_t end)
{
    for (uint64_t start = source->offset; source->offset < end && source->offset - start < TM_LONGEST_WASTE;) {
        struct tm_span window = tm_source_peek(source, TM_MIN(2 * (uint64_t)SEARCH_STEP, end - source->offset));
        size_t step = TM_MIN(window.size, SEARCH_STEP), at = 0;
        while (at < step && !starts_records((struct tm_span){window.data + at, window.size - at}))
            at++;
        tm_source_take(source, at);
        if (at < step || !step)
            return step > 0;
    }
    return false;
}

/* Compressed records depend on all before them, so only plain ones can be read past damage. */
static bool skip_damage(struct reader *reader, uint64_t end)
{
    uint64_t start = reader->source->offset;
    if (reader->unpacker || reader->gaps++ == MOST_GAPS || !find_records(reader->source, end))
        return tm_fail(&reader->damage, TM_ERROR_DAMAGED, start,
                       "the recording is damaged, and nothing after this can be read");
    struct tm_error gap;
    tm_error_set(&gap, TM_ERROR_DAMAGED, start, "%" PRIu64 " damaged bytes were skipped",
                 reader->source->offset - start);
    tm_warn_damage(reader->notes, &gap);
    return true;
}

/* `end` is UINT64_MAX where the records go on until the input ends. */
static bool read_records(struct reader *reader, uint64_t end)
{
    struct tm_source *source = reader->source;
    while (source->offset < end) {
        struct tm_span bytes = tm_source_peek(source, LONGEST_RECORD);
        if (!bytes.size && end == UINT64_MAX)
            break;
        struct tm_perf_record record;
        enum tm_perf_framing framing = tm_perf_record_at(bytes, &record);
        bool is_garbled = framing == TM_PERF_GARBLED || record.size > end - source->offset;
        if (is_garbled) {
            if (!skip_damage(reader, end))
                return false;
            continue;
        }
        if (framing == TM_PERF_PARTIAL)
            return fail_as_cut(reader);
        tm_source_take(source, record.size);
        if (!take_record(reader, &record) || !tm_check_expansion(source, &reader->damage))
            return false;
    }
    return !reader->unpacker || !tm_perf_unpacker_is_waiting(reader->unpacker) || fail_as_cut(reader);
}

static struct section read_section(struct tm_cursor *in)
{
    struct section section = {.offset = tm_read_u64(in)};
    section.size = tm_read_u64(in);
    return section;
}

/* The bytes of a section, in `pool`. The cursor has failed unless the file has all of them. */
static struct tm_cursor load(struct tm_pool *pool, struct tm_region file, struct section section)
{
    struct tm_cursor in = tm_cursor_over((struct tm_span){0}, 0);
    if (section.offset > file.size || section.size > TM_MIN(file.size - section.offset, LONGEST_SECTION)) {
        tm_cursor_fail(&in);
        return in;
    }
    uint8_t *bytes = tm_alloc(pool, section.size + 1, 1);
    return tm_cursor_over((struct tm_span){bytes, tm_region_read(file, section.offset, bytes, section.size)}, 0);
}

static bool load_attributes(struct reader *reader, struct tm_pool *pool, const struct file_header *header)
{
    struct tm_region file = reader->source->region;
    struct tm_cursor in = load(pool, file, header->attributes);
    uint64_t room_for_ids = file.size;
    while (header->attribute_size >= SMALLEST_ATTRIBUTE + SECTION_SIZE && tm_left(&in) >= header->attribute_size) {
        struct tm_span attribute = tm_read_span(&in, header->attribute_size - SECTION_SIZE);
        struct section section = read_section(&in);
        if (section.size > room_for_ids)
            return false;
        room_for_ids -= section.size;
        struct tm_cursor ids = load(pool, file, section);
        tm_perf_setup_add_attribute(&reader->setup, attribute, tm_read_rest(&ids));
    }
    return reader->setup.attributes.count > 0;
}

/* A table after the data has a section for each feature. False if any of them is not all there. */
static bool load_features(struct reader *reader, struct tm_pool *pool, const struct file_header *header)
{
    struct tm_region file = reader->source->region;
    struct section entry = {.offset = header->data.offset + header->data.size, .size = SECTION_SIZE};
    for (unsigned feature = 0; feature < 64; feature++) {
        if (!(header->features >> feature & 1))
            continue;
        struct tm_cursor table = load(pool, file, entry);
        struct section section = read_section(&table);
        entry.offset += SECTION_SIZE;
        if (table.failed || section.offset > file.size || section.size > file.size - section.offset)
            return false;
        if (tm_perf_setup_wants_feature(feature)) {
            struct tm_cursor in = load(pool, file, section);
            tm_perf_setup_add_feature(&reader->setup, feature, tm_read_rest(&in));
        }
    }
    return true;
}

static bool read_file_header(struct tm_source *source, struct file_header *header)
{
    struct tm_cursor in = tm_cursor_at(tm_source_peek(source, FILE_HEADER_SIZE), PIPE_HEADER_SIZE);
    header->attribute_size = tm_read_u64(&in);
    header->attributes = read_section(&in);
    header->data = read_section(&in);
    tm_skip(&in, SECTION_SIZE); /* no longer used */
    header->features = tm_read_u64(&in);
    return !in.failed && header->data.offset >= FILE_HEADER_SIZE &&
           header->data.size < UINT64_MAX - header->data.offset;
}

static bool fail_in_header(const struct tm_source *source, struct tm_error *error)
{
    if (source->error.kind) {
        *error = source->error;
        return false;
    }
    return tm_fail(error, TM_ERROR_DAMAGED, TM_NO_OFFSET,
                   "is a perf.data file that is cut short or damaged before its first sample; copy the file again, or "
                   "record anew");
}

static bool read_file(struct reader *reader, struct tm_error *error)
{
    struct tm_source *original = reader->source;
    if (!original->seekable) {
        struct tm_spool spool = {.pool = reader->pool};
        struct tm_region copy;
        if (!tm_spool_region(&spool, original, &copy, error))
            return false;
        reader->source = tm_source_of_region(reader->pool, copy);
    }
    reader->setup.is_seekable = true;
    struct tm_pool *sections = tm_pool_child(reader->pool);
    struct file_header header;
    if (!read_file_header(reader->source, &header) || !load_attributes(reader, sections, &header))
        return fail_in_header(original, error);
    /* perf fills in the size, and adds the features, only when it ends in good order. */
    bool is_finished = header.data.size > 0;
    bool has_features = is_finished && load_features(reader, sections, &header);
    tm_pool_destroy(sections);

    uint64_t end = is_finished ? header.data.offset + header.data.size : UINT64_MAX;
    bool has_all_records = skip(reader, header.data.offset) && read_records(reader, end);
    uint64_t size = reader->source->region.size;
    if (!is_finished && (has_all_records || reader->damage.kind == TM_ERROR_CUT))
        tm_error_set(&reader->damage, TM_ERROR_CUT, size,
                     "the recording is cut short, since perf was killed or is still writing it");
    else if (has_all_records && !has_features)
        tm_error_set(&reader->damage, TM_ERROR_CUT, size,
                     "the recording is cut short after its last sample, where its build ids and event names are");
    return true;
}

static bool read_pipe(struct reader *reader, struct tm_error *error)
{
    reader->setup.is_seekable = reader->source->seekable;
    tm_source_take(reader->source, PIPE_HEADER_SIZE);
    read_records(reader, UINT64_MAX);
    return reader->setup.attributes.count || fail_in_header(reader->source, error);
}

/* Tells of the part of a recording that tracemill cannot read. That is a failure if nothing else is there. */
static bool report_unread(const struct reader *reader, uint64_t samples, struct tm_error *error)
{
    const char *what = NULL;
    if (reader->setup.is_part_of_folder)
        what = "is from `perf record --threads`, whose samples are in other files; give tracemill the output of "
               "`perf script -i FOLDER`";
    else if (reader->has_processor_trace)
        what = "has a processor trace (AUX data, such as Intel PT), which is not read; give tracemill the output of "
               "`perf script --itrace=i100usg` for it";
    else if (reader->setup.is_of_perf_stat && !samples)
        what = "is from `perf stat record`, which takes no samples; record with `perf record -g`";
    if (what && !samples)
        return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET, "%s", what);
    if (what)
        tm_warn(reader->notes, "the recording %s", what);
    return true;
}

static bool read_recording(struct reader *reader, struct tm_error *error)
{
    struct tm_source *source = reader->source;
    struct tm_span head = tm_source_peek(source, PIPE_HEADER_SIZE);
    if (TM_SPAN_HAS(head, 0, BIG_ENDIAN_MAGIC))
        return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
                       "is a perf.data file of a big-endian machine, which is not read; " USE_PERF_SCRIPT);
    bool is_pipe = tm_u64_at(head, sizeof MAGIC - 1) == PIPE_HEADER_SIZE;
    if (!(is_pipe ? read_pipe(reader, error) : read_file(reader, error)))
        return false;
    uint64_t samples = tm_perf_delivery_finish(reader->delivery);
    const struct tm_error *damage = source->error.kind ? &source->error : &reader->damage;
    if (damage->kind == TM_ERROR_SYSTEM || damage->kind == TM_ERROR_LIMIT) {
        *error = *damage;
        return false;
    }
    if (damage->kind)
        tm_warn_damage(reader->notes, damage);
    return report_unread(reader, samples, error);
}

bool tm_perf_data_decode(struct tm_source *source, struct tm_stream *stream, struct tm_error *error)
{
    struct tm_pool *pool = tm_pool_child(stream->pool);
    struct reader reader = {.pool = pool, .source = source, .notes = stream->notes, .setup = tm_perf_setup_make(pool)};
    reader.delivery = tm_perf_delivery_create(pool, &reader.setup, stream);
    bool is_read = read_recording(&reader, error);
    tm_pool_destroy(pool);
    return is_read;
}
