/* schemas.c: the registry of providers and events that a trace has described. */
#include "decode/etl/describe.h"

struct provider {
    uint8_t guid[TM_ETL_GUID_SIZE];
    const char *name;
};

/* A GUID and one number that tells things apart under it. */
struct key {
    uint8_t guid[TM_ETL_GUID_SIZE];
    uint64_t number;
};

struct event {
    struct key key;
    struct tm_etl_description description;
};

static struct key key_of(const uint8_t *guid, uint64_t number)
{
    struct key key = {.number = number};
    memcpy(key.guid, guid, sizeof key.guid);
    return key;
}

static struct key event_key(const uint8_t *guid, uint32_t id, uint8_t version)
{
    return key_of(guid, (uint64_t)id << 8 | version);
}

struct tm_etl_schemas *tm_etl_schemas_create(struct tm_pool *pool, struct tm_notes *notes)
{
    struct tm_etl_schemas *schemas = TM_NEW(pool, struct tm_etl_schemas);
    schemas->pool = pool;
    schemas->notes = notes;
    schemas->providers = tm_table_make(pool, TM_ETL_GUID_SIZE, sizeof(struct provider));
    schemas->events = tm_table_make(pool, sizeof(struct key), sizeof(struct event));
    schemas->seen = tm_table_make(pool, sizeof(struct key), sizeof(struct key));
    schemas->partial_manifests = tm_table_make(pool, sizeof(struct tm_etl_sender), sizeof(struct tm_etl_partial));
    return schemas;
}

bool tm_etl_first_sight(struct tm_etl_schemas *schemas, const uint8_t *guid, struct tm_span bytes)
{
    struct key key = key_of(guid, tm_stable_hash(bytes.data, bytes.size));
    if (tm_table_find(&schemas->seen, &key))
        return false;
    tm_table_index(&schemas->seen, &key);
    return true;
}

void tm_etl_add_provider(struct tm_etl_schemas *schemas, const uint8_t *guid, const char *name)
{
    if (*name)
        ((struct provider *)tm_table_put(&schemas->providers, guid))->name = name;
}

void tm_etl_add_event(struct tm_etl_schemas *schemas, const uint8_t *guid, uint32_t id, uint8_t version,
                      struct tm_etl_description description)
{
    struct key key = event_key(guid, id, version);
    ((struct event *)tm_table_put(&schemas->events, &key))->description = description;
}

const char *tm_etl_provider_name(const struct tm_etl_schemas *schemas, const uint8_t *guid)
{
    const struct provider *provider = tm_table_find(&schemas->providers, guid);
    return provider ? provider->name : NULL;
}

bool tm_etl_describe(const struct tm_etl_schemas *schemas, const uint8_t *guid, struct tm_event_type *type)
{
    struct key key = event_key(guid, type->id, type->version);
    const struct event *event = tm_table_find(&schemas->events, &key);
    if (!event)
        return false;
    type->name = event->description.name;
    type->alias = event->description.alias;
    type->fields = event->description.fields;
    return true;
}
