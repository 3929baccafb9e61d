#include "decode/perf/setup.h"

#include "base/text.h"
#include "decode/perf/tracepoints.h"

#define KERNEL_PATH "[kernel.kallsyms]"

enum { FIRST_ATTRIBUTE_SIZE = 64, BUILD_ID_FIELD_SIZE = 24, UPDATE_OF_NAME = 2 };

struct id_row {
    uint64_t id;
    struct tm_perf_attribute *attribute;
};

struct tm_perf_setup tm_perf_setup_make(struct tm_pool *pool)
{
    return (struct tm_perf_setup){.pool = pool,
                                  .attributes_by_id = tm_table_make(pool, sizeof(uint64_t), sizeof(struct id_row)),
                                  .tracepoints = tm_perf_tracepoints_make(pool),
                                  .paths = tm_interner_make(pool)};
}

void tm_perf_setup_add_attribute(struct tm_perf_setup *setup, struct tm_span attribute, struct tm_span ids)
{
    struct tm_perf_attribute *added = TM_NEW(setup->pool, struct tm_perf_attribute);
    *added = tm_perf_attribute_parse(attribute);
    TM_PUSH(setup->pool, &setup->attributes, added);
    for (struct tm_cursor in = tm_cursor_over(ids, 0); tm_left(&in) >= sizeof(uint64_t);) {
        uint64_t id = tm_read_u64(&in);
        struct id_row *row = tm_table_put(&setup->attributes_by_id, &id);
        row->attribute = added;
    }
}

struct tm_perf_attribute *tm_perf_attribute_with_id(const struct tm_perf_setup *setup, uint64_t id)
{
    const struct id_row *row = tm_table_find(&setup->attributes_by_id, &id);
    return row ? row->attribute : NULL;
}

struct tm_perf_attribute *tm_perf_attribute_of(const struct tm_perf_setup *setup, const struct tm_perf_record *record)
{
    if (!setup->attributes.count)
        return NULL;
    struct tm_perf_attribute *first = setup->attributes.at[0];
    uint64_t id = setup->attributes.count > 1 ? tm_perf_record_id(first, record) : 0;
    struct tm_perf_attribute *found = id ? tm_perf_attribute_with_id(setup, id) : first;
    /* The records that perf makes up need not have a real id. */
    return found || record->type == TM_PERF_RECORD_SAMPLE ? found : first;
}

/* Older versions of perf pad the shorter kinds of id with zeros, and do not say so. */
static size_t build_id_size(struct tm_span field, uint16_t misc)
{
    if (misc & TM_PERF_MISC_BUILD_ID_SIZE)
        return TM_MIN(tm_u8_at(field, TM_PERF_LONGEST_BUILD_ID), TM_PERF_LONGEST_BUILD_ID);
    size_t size = TM_PERF_LONGEST_BUILD_ID;
    while (size && !tm_u32_at(field, size - sizeof(uint32_t)))
        size -= sizeof(uint32_t);
    return size;
}

static void add_build_id(struct tm_perf_setup *setup, const struct tm_perf_record *record)
{
    struct tm_cursor in = tm_cursor_at(record->body, sizeof(uint32_t)); /* after the machine's pid */
    struct tm_span id = tm_read_span(&in, BUILD_ID_FIELD_SIZE);
    struct tm_span path = tm_perf_text(tm_read_rest(&in));
    if (in.failed || tm_perf_is_of_guest(record))
        return;
    id.size = build_id_size(id, record->misc);

    uint32_t index = tm_intern(&setup->paths, path.data, path.size);
    TM_COVER(setup->pool, &setup->build_ids, index);
    struct tm_span *known = &setup->build_ids.at[index];
    if (!known->data)
        *known = (struct tm_span){tm_copy(setup->pool, id.data, id.size), id.size};
    else if (!tm_span_has(*known, 0, id.data, id.size))
        known->size = 0; /* Two containers have different files at this path. */
}

struct tm_span tm_perf_build_id_of(const struct tm_perf_setup *setup, struct tm_span path)
{
    if (TM_SPAN_HAS(path, 0, KERNEL_PATH)) /* Its mapping adds the name of a symbol. */
        path = tm_span_of(KERNEL_PATH);
    uint32_t index = tm_interner_find(&setup->paths, path.data, path.size);
    return index < setup->build_ids.count ? setup->build_ids.at[index] : (struct tm_span){0};
}

static void read_build_ids(struct tm_perf_setup *setup, struct tm_cursor *in)
{
    while (tm_left(in)) {
        /* These are framed as records are, but have no type. */
        struct tm_perf_record entry = {.type = tm_read_u32(in)};
        entry.misc = tm_read_u16(in);
        entry.size = tm_read_u16(in);
        entry.body = tm_read_span(in, (uint64_t)entry.size - TM_PERF_RECORD_HEADER_SIZE);
        add_build_id(setup, &entry);
    }
}

static struct tm_span read_string(struct tm_cursor *in)
{
    return tm_perf_text(tm_read_span(in, tm_read_u32(in)));
}

static void set_name(struct tm_perf_setup *setup, struct tm_perf_attribute *attribute, struct tm_span name)
{
    if (attribute && name.size)
        attribute->name = tm_from_utf8(setup->pool, name);
}

static void read_event_names(struct tm_perf_setup *setup, struct tm_cursor *in)
{
    uint32_t count = tm_read_u32(in), attribute_size = tm_read_u32(in);
    for (size_t i = 0; i < count && i < setup->attributes.count && !in->failed; i++) {
        tm_skip(in, attribute_size);
        uint64_t id_count = tm_read_u32(in);
        struct tm_span name = read_string(in);
        struct tm_span ids = tm_read_span(in, id_count * sizeof(uint64_t));
        struct tm_perf_attribute *attribute = tm_perf_attribute_with_id(setup, tm_u64_at(ids, 0));
        set_name(setup, attribute ? attribute : setup->attributes.at[i], name);
    }
}

static void read_tracing_data(struct tm_perf_setup *setup, struct tm_cursor *in)
{
    tm_perf_tracepoints_add(&setup->tracepoints, tm_read_rest(in));
}

static void read_architecture(struct tm_perf_setup *setup, struct tm_cursor *in)
{
    setup->architecture = tm_from_utf8(setup->pool, read_string(in));
}

static void read_processors(struct tm_perf_setup *setup, struct tm_cursor *in)
{
    tm_skip(in, sizeof(uint32_t)); /* with those that are offline */
    setup->processors = tm_read_u32(in);
}

static void read_clock(struct tm_perf_setup *setup, struct tm_cursor *in)
{
    tm_skip(in, 2 * sizeof(uint32_t)); /* a version, and which clock it is */
    setup->reference_utc = tm_read_u64(in);
    setup->reference_time = tm_read_u64(in);
}

static void note_stat(struct tm_perf_setup *setup, struct tm_cursor *in)
{
    (void)in;
    setup->is_of_perf_stat = true;
}

static void note_folder(struct tm_perf_setup *setup, struct tm_cursor *in)
{
    setup->is_part_of_folder = tm_read_u64(in) != 0; /* Version 0 keeps all samples in this file. */
}

static void (*const feature_readers[])(struct tm_perf_setup *, struct tm_cursor *) = {
    [TM_PERF_FEATURE_TRACING_DATA] = read_tracing_data,
    [TM_PERF_FEATURE_BUILD_IDS] = read_build_ids,
    [TM_PERF_FEATURE_ARCHITECTURE] = read_architecture,
    [TM_PERF_FEATURE_PROCESSORS] = read_processors,
    [TM_PERF_FEATURE_EVENT_NAMES] = read_event_names,
    [TM_PERF_FEATURE_STAT] = note_stat,
    [TM_PERF_FEATURE_FOLDER] = note_folder,
    [TM_PERF_FEATURE_CLOCK] = read_clock,
};

bool tm_perf_setup_wants_feature(uint64_t feature)
{
    return feature < TM_COUNT(feature_readers) && feature_readers[feature];
}

void tm_perf_setup_add_feature(struct tm_perf_setup *setup, uint64_t feature, struct tm_span bytes)
{
    struct tm_cursor in = tm_cursor_over(bytes, 0);
    if (tm_perf_setup_wants_feature(feature))
        feature_readers[feature](setup, &in);
}

void tm_perf_setup_add_record(struct tm_perf_setup *setup, const struct tm_perf_record *record)
{
    struct tm_cursor in = tm_cursor_over(record->body, 0);
    if (record->type == TM_PERF_RECORD_ATTR) {
        uint32_t size = tm_u32_at(record->body, sizeof(uint32_t));
        struct tm_span attribute = tm_read_span(&in, TM_MAX(size, FIRST_ATTRIBUTE_SIZE));
        if (!in.failed)
            tm_perf_setup_add_attribute(setup, attribute, tm_read_rest(&in));
    } else if (record->type == TM_PERF_RECORD_FEATURE) {
        uint64_t feature = tm_read_u64(&in);
        tm_perf_setup_add_feature(setup, feature, tm_read_rest(&in));
    } else if (record->type == TM_PERF_RECORD_BUILD_ID) {
        add_build_id(setup, record);
    } else if (record->type == TM_PERF_RECORD_EVENT_UPDATE && tm_read_u64(&in) == UPDATE_OF_NAME) {
        struct tm_perf_attribute *attribute = tm_perf_attribute_with_id(setup, tm_read_u64(&in));
        set_name(setup, attribute, tm_perf_text(tm_read_rest(&in)));
    }
}
