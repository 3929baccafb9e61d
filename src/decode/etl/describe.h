/* describe.h: what the readers of manifests, merged schemas and TraceLogging schemas share. */
#pragma once

#include "base/table.h"
#include "decode/etl/schemas.h"

enum { TM_ETL_GUID_SIZE = 16 };

/* The numbers that Windows gives to the types of fields. */
enum tm_etl_in_type {
    TM_ETL_IN_UTF16 = 1,
    TM_ETL_IN_UTF8 = 2,
    TM_ETL_IN_BINARY = 14,
    TM_ETL_IN_STRUCT = 24, /* only in TraceLogging */
    TM_ETL_IN_COUNTED_BINARY = 25,
};

struct tm_etl_sender {
    uint8_t guid[TM_ETL_GUID_SIZE];
    uint64_t pid;
};

/* A manifest of which some chunks have come. */
struct tm_etl_partial {
    struct tm_etl_sender sender;
    struct tm_table chunks;
    uint16_t expected; /* 0 between manifests */
};

struct tm_etl_schemas {
    struct tm_pool *pool;
    struct tm_notes *notes;
    struct tm_table providers, events, seen, partial_manifests;
};

struct tm_etl_description {
    const char *name, *alias;
    struct tm_fields fields;
};

/* schemas.c. Strings and fields must live in the pool of `schemas`. The latest description wins. */
void tm_etl_add_provider(struct tm_etl_schemas *schemas, const uint8_t *guid, const char *name);
void tm_etl_add_event(struct tm_etl_schemas *schemas, const uint8_t *guid, uint32_t id, uint8_t version,
                      struct tm_etl_description description);
/* Whether these bytes come for the first time under this GUID. */
bool tm_etl_first_sight(struct tm_etl_schemas *schemas, const uint8_t *guid, struct tm_span bytes);

/* describe.c */
struct tm_field tm_etl_field(struct tm_pool *pool, const char *name, unsigned in_type);
/* The number of a type such as "UInt32", or 0. */
unsigned tm_etl_in_type_named(const char *name);
/* Whether a length means something for this type. Numbers may state one too, which only repeats their size. */
bool tm_etl_takes_length(unsigned in_type);
/* Text or binary data whose length is stated. */
struct tm_field tm_etl_run(struct tm_pool *pool, const char *name, unsigned in_type, enum tm_field_length kind,
                           uint32_t length);
struct tm_field tm_etl_array(struct tm_pool *pool, struct tm_field element, enum tm_field_length kind, uint32_t length);
/* Whether a field at `depth` (0 for an event's own) may be a struct. */
bool tm_etl_may_nest(unsigned depth);
/* `Task/Opcode`. Empty strings are missing names; `opcode` is empty for Info. */
const char *tm_etl_event_name(struct tm_pool *pool, const char *task, const char *opcode, const char *symbol,
                              uint32_t id);
/* Without a prefix such as `win:`. */
const char *tm_etl_local_name(const char *name);
