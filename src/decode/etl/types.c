#include "decode/etl/types.h"

#include "base/text.h"
#include "decode/etl/schemas.h"
#include "event/catalog.h"

enum { MANIFEST_ID = 65534, EVENT_INFO_OPCODE = 32, METADATA_GROUP = 1 };

/* With a group, a classic event's id is that group and its opcode, like a hook. */
static const struct known {
    const char *guid, *provider;
    uint8_t group;
} known[] = {
    {"bbccf6c1-6cd1-48c4-80ff-839482e37671", TM_IMAGE_ID_PROVIDER, METADATA_GROUP},
    {"b3e675d7-2554-4f18-830b-2762732560de", TM_IMAGE_ID_PROVIDER},
    {"e13c0d23-ccbc-4e12-931b-d9cc2eee27e4", TM_RUNTIME_PROVIDER},
    {"a669021c-c450-4609-a035-5af59af4df18", TM_RUNDOWN_PROVIDER},
    {"763fd754-7086-4dfe-95eb-c01a46faf4ca", TM_PRIVATE_PROVIDER},
    {"6652970f-1756-5d8d-0805-e9aad152aa84", TM_PROFILER_PROVIDER},
    {"901d2afa-4ff6-46d7-8d0e-53645e1a47f5", TM_SNAPSHOT_PROVIDER},
    {"68fdd900-4a3e-11d1-84f4-0000f80464e3", TM_KERNEL_PROVIDER, 0x00},
    {"3d6fa8d0-fe05-11d0-9dda-00c04fd7ba7c", TM_KERNEL_PROVIDER, 0x03},
    {"3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c", TM_KERNEL_PROVIDER, 0x05},
    {"ce1dbfb4-137e-4da6-87b0-3f59aa102cbc", TM_KERNEL_PROVIDER, 0x0F},
    {"222962ab-6180-4b88-a825-346b75f2a24a", TM_KERNEL_PROVIDER, 0x10},
    {"2cb15d1d-5fc1-11d2-abe1-00a0c911f518", TM_KERNEL_PROVIDER, 0x14},
    {"def2fe46-7bd6-4b80-bd94-f57fe20d0ce3", TM_KERNEL_PROVIDER, 0x18},
    {"2e5dba47-a3d2-4d16-8ee0-6671ffdcd7b5", "System.Threading.Tasks.TplEventSource"},
    {"8e9f5090-2d75-4d03-8a81-e5afbf85daf1", "System.Diagnostics.Eventing.FrameworkEventSource"},
};
/* The first of them, as it is in a file. */
static const char metadata_guid[] = "\xc1\xf6\xcc\xbb\xd1\x6c\xc4\x48\x80\xff\x83\x94\x82\xe3\x76\x71";

struct row {
    uint8_t guid[16];
    struct tm_etl_type found;
    bool has_schema, has_kernel_header, provider_known;
};

struct traits_name {
    uint8_t guid[16];
    const char *name;
};

struct tm_etl_types {
    struct tm_stream *stream;
    struct tm_etl_schemas *schemas;
    TM_VEC(struct row) rows; /* by type number */
    struct tm_table traits_names;
};

struct tm_etl_types *tm_etl_types_create(struct tm_stream *stream)
{
    struct tm_pool *pool = stream->pool;
    struct tm_etl_types *types = TM_NEW(pool, struct tm_etl_types);
    *types = (struct tm_etl_types){.stream = stream,
                                   .schemas = tm_etl_schemas_create(pool, stream->notes),
                                   .traits_names = tm_table_make(pool, 16, sizeof(struct traits_name))};
    return types;
}

static bool is_manifest(const struct tm_etl_record *record)
{
    return record->family == TM_RECORD_MODERN && record->id == MANIFEST_ID;
}

static bool is_event_info(const struct tm_etl_record *record)
{
    return record->family == TM_RECORD_CLASSIC && record->id == EVENT_INFO_OPCODE && record->guid &&
           memcmp(record->guid, metadata_guid, 16) == 0;
}

void tm_etl_types_learn(struct tm_etl_types *types, const struct tm_etl_record *record)
{
    if (is_manifest(record))
        tm_etl_learn_manifest(types->schemas, record->guid, record->pid, record->payload);
    else if (is_event_info(record))
        tm_etl_learn_event_info(types->schemas, record->payload);
}

static void describe(struct tm_etl_types *types, struct row *row, struct tm_event_type *type)
{
    const struct traits_name *traits = tm_table_find(&types->traits_names, row->guid);
    const char *provider = traits ? traits->name : tm_etl_provider_name(types->schemas, row->guid);
    if (provider && !row->provider_known)
        type->provider = provider;
    if (!row->has_schema && !type->kind && !row->has_kernel_header)
        tm_etl_describe(types->schemas, row->guid, type);
}

static void name_provider(struct tm_pool *pool, struct row *row, struct tm_event_type *type)
{
    struct tm_text guid = {.pool = pool};
    tm_put_guid(&guid, row->guid);
    type->provider = row->has_kernel_header ? TM_KERNEL_PROVIDER : tm_text_string(&guid);
    row->provider_known = row->has_kernel_header;
    for (size_t i = 0; i < TM_COUNT(known) && !row->provider_known; i++) {
        if (strcmp(type->provider, known[i].guid) == 0) {
            type->provider = known[i].provider;
            type->id |= (uint32_t)known[i].group << 8;
            row->provider_known = true;
        }
    }
}

static void declare(struct tm_etl_types *types, struct row *row, const struct tm_etl_record *record)
{
    struct tm_pool *pool = types->stream->pool;
    struct tm_event_type type = {
        .name = is_manifest(record) ? "ManifestData" : "", .id = record->id, .version = record->version};
    row->has_schema = record->schema.size > 0;
    row->has_kernel_header = record->family == TM_RECORD_KERNEL;
    if (record->guid)
        memcpy(row->guid, record->guid, sizeof row->guid);
    name_provider(pool, row, &type);
    const char *fallback = type.provider;
    if (record->schema.size || record->traits.size)
        tm_etl_describe_tracelogging(pool, record->traits, record->schema, &type);
    if (type.provider != fallback)
        ((struct traits_name *)tm_table_put(&types->traits_names, row->guid))->name = type.provider;
    describe(types, row, &type);
    bool of_kernel = row->provider_known && strcmp(type.provider, TM_KERNEL_PROVIDER) == 0;
    if (of_kernel && !*type.name)
        type.name = tm_format(pool, "Hook(0x%04X)", type.id);
    /* What a log lists as it ends can take seconds, which are no part of the recording. */
    type.rundown = strcmp(type.provider, TM_IMAGE_ID_PROVIDER) == 0 || (of_kernel && (type.id & 0xFF) == 4);
    row->found = (struct tm_etl_type){.type = tm_stream_declare(types->stream, type),
                                      .hook = of_kernel ? (uint16_t)type.id : 0,
                                      .of_runtime = strcmp(type.provider, TM_RUNTIME_PROVIDER) == 0,
                                      .teaches = is_manifest(record) || is_event_info(record)};
}

struct tm_etl_type tm_etl_type_of(struct tm_etl_types *types, const struct tm_etl_record *record)
{
    TM_COVER(types->stream->pool, &types->rows, record->type_number);
    struct row *row = &types->rows.at[record->type_number];
    if (!row->found.type)
        declare(types, row, record);
    return row->found;
}

void tm_etl_types_finish(struct tm_etl_types *types)
{
    TM_EACH(struct row, row, &types->rows)
        if (!row->provider_known || !row->found.of_runtime)
            describe(types, row, row->found.type);
}
