/* manifest.c: the XML manifest that an EventSource sends, in chunks, as its event 65534. */
#include <expat.h>
#include <limits.h>
#include <stdlib.h>

#include "base/text.h"
#include "decode/etl/describe.h"

enum {
    FORMAT_XML = 1,
    MAGIC = 0x5B,
    MAX_FIELDS = 1024, /* of one template or struct; Windows allows 128 */
};

/* The envelope of a chunk. */
enum { FORMAT_AT = 0, MAGIC_AT = 3, CHUNK_COUNT_AT = 4 };

struct chunk {
    uint64_t index;
    uint8_t *bytes; /* from tm_resize: thousands of senders may wait at once, too many for a pool each */
    size_t size;
};

/* A template or a struct whose end tag has not come. */
struct list {
    TM_VEC(struct tm_field) fields;
    const char *name, *count;
    size_t element_depth;
    unsigned field_depth;
};

struct event {
    const char *name, *alias;
    uint32_t id, template;
    uint8_t version;
};

struct reader {
    struct tm_pool *pool, *scratch;
    struct tm_notes *notes;
    XML_Parser parser;
    bool out_of_memory;
    const char *provider;
    size_t element_depth;
    TM_VEC(struct list) open;
    struct tm_interner template_ids;
    TM_VEC(struct tm_fields) templates;
    TM_VEC(struct event) events; /* held back, because they come before their templates */
};

/* Empty if it is missing. Expat hands out only valid UTF-8. */
static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(*attributes, name) == 0)
            return attributes[1];
    return "";
}

static bool parse_number(const char *text, uint32_t limit, uint32_t *number)
{
    char *end;
    unsigned long value = strtoul(text, &end, tm_starts_with(text, "0x") ? 16 : 10);
    *number = (uint32_t)value;
    return end != text && !*end && value <= limit;
}

/* A count or length is a number, or the name of an earlier field. */
static bool parse_extent(const struct list *list, const char *text, enum tm_field_length *kind, uint32_t *length)
{
    *kind = TM_LENGTH_FIXED;
    if (parse_number(text, UINT16_MAX, length))
        return true;
    *kind = TM_LENGTH_IN_FIELD;
    for (*length = 0; *length < list->fields.count; ++*length)
        if (strcmp(list->fields.at[*length].name, text) == 0)
            return true;
    return false;
}

static void add_field(struct reader *reader, struct list *list, struct tm_field field, const char *count)
{
    enum tm_field_length kind;
    uint32_t length;
    if (list->fields.count > MAX_FIELDS)
        return;
    bool is_past_limit = list->fields.count == MAX_FIELDS;
    if (is_past_limit)
        tm_warn(reader->notes, "a manifest gives an event more than %d fields; the rest are not decoded", MAX_FIELDS);
    if (is_past_limit || (*count && !parse_extent(list, count, &kind, &length)))
        field = (struct tm_field){.name = field.name, .type = TM_FIELD_UNKNOWN};
    else if (*count)
        field = tm_etl_array(reader->pool, field, kind, length);
    TM_PUSH(reader->scratch, &list->fields, field);
}

static void start_data(struct reader *reader, struct list *list, const char **attributes)
{
    const char *name = tm_copy_string(reader->pool, attribute(attributes, "name"));
    const char *extent = attribute(attributes, "length");
    unsigned in_type = tm_etl_in_type_named(tm_etl_local_name(attribute(attributes, "inType")));
    struct tm_field field = {.name = name, .type = TM_FIELD_UNKNOWN};
    enum tm_field_length kind;
    uint32_t length;
    if (!*extent || !tm_etl_takes_length(in_type))
        field = tm_etl_field(reader->pool, name, in_type);
    else if (parse_extent(list, extent, &kind, &length))
        field = tm_etl_run(reader->pool, name, in_type, kind, length);
    add_field(reader, list, field, attribute(attributes, "count"));
}

static void start_struct(struct reader *reader, struct list *outer, const char **attributes)
{
    const char *name = tm_copy_string(reader->pool, attribute(attributes, "name"));
    const char *count = tm_copy_string(reader->scratch, attribute(attributes, "count"));
    unsigned depth = outer->field_depth + (*count != 0);
    if (tm_etl_may_nest(depth))
        TM_PUSH(reader->scratch, &reader->open,
                (struct list){
                    .name = name, .count = count, .element_depth = reader->element_depth, .field_depth = depth + 1});
    else
        add_field(reader, outer, (struct tm_field){.name = name, .type = TM_FIELD_UNKNOWN}, "");
}

static void start_event(struct reader *reader, const char **attributes)
{
    uint32_t id, version = 0;
    const char *version_text = attribute(attributes, "version");
    if (!parse_number(attribute(attributes, "value"), UINT16_MAX, &id) ||
        (*version_text && !parse_number(version_text, UINT8_MAX, &version)))
        return;
    const char *symbol = attribute(attributes, "symbol"), *opcode = attribute(attributes, "opcode");
    opcode = strcmp(opcode, "win:Info") == 0 ? "" : tm_etl_local_name(opcode);
    struct event event = {
        .name = tm_etl_event_name(reader->pool, attribute(attributes, "task"), opcode, symbol, id),
        .alias = *symbol ? tm_copy_string(reader->pool, symbol) : NULL,
        .id = id,
        .template = tm_intern_string(&reader->template_ids, attribute(attributes, "template")),
        .version = (uint8_t)version,
    };
    TM_PUSH(reader->scratch, &reader->events, event);
}

struct element {
    struct reader *reader;
    const char *tag;
    const char **attributes;
};

static void start_element(void *context)
{
    const struct element *element = context;
    struct reader *reader = element->reader;
    const char *tag = tm_etl_local_name(element->tag);
    const char **attributes = element->attributes;
    reader->element_depth++;
    if (reader->open.count) {
        struct list *list = &reader->open.at[reader->open.count - 1];
        if (reader->element_depth != list->element_depth + 1)
            return;
        if (strcmp(tag, "data") == 0)
            start_data(reader, list, attributes);
        else if (strcmp(tag, "struct") == 0)
            start_struct(reader, list, attributes);
    } else if (strcmp(tag, "template") == 0) {
        const char *id = tm_copy_string(reader->scratch, attribute(attributes, "tid"));
        TM_PUSH(reader->scratch, &reader->open, (struct list){.name = id, .element_depth = reader->element_depth});
    } else if (strcmp(tag, "event") == 0) {
        start_event(reader, attributes);
    } else if (strcmp(tag, "provider") == 0) {
        if (reader->provider) /* an EventSource is one provider, and another's events are not its own */
            XML_StopParser(reader->parser, XML_FALSE);
        else
            reader->provider = tm_copy_string(reader->pool, attribute(attributes, "name"));
    }
}

static void end_element(void *context)
{
    struct reader *reader = context;
    size_t depth = reader->element_depth--;
    if (!reader->open.count || reader->open.at[reader->open.count - 1].element_depth != depth)
        return;
    struct list list = reader->open.at[--reader->open.count];
    struct tm_fields fields = {.count = list.fields.count};
    if (fields.count)
        fields.at = tm_copy(reader->pool, list.fields.at, fields.count * sizeof *fields.at);
    if (reader->open.count) {
        struct tm_field field = {.name = list.name, .type = TM_FIELD_STRUCT, .children = fields};
        add_field(reader, &reader->open.at[reader->open.count - 1], field, list.count);
    } else if (*list.name) {
        uint32_t index = tm_intern_string(&reader->template_ids, list.name);
        TM_COVER(reader->scratch, &reader->templates, index);
        reader->templates.at[index] = fields;
    }
}

/* A failed allocation must not jump through Expat. Expat may still call back after it was told to stop. */
static void run_shielded(struct reader *reader, void (*work)(void *), void *context)
{
    if (reader->out_of_memory || tm_pool_shield(reader->pool, work, context))
        return;
    reader->out_of_memory = true;
    XML_StopParser(reader->parser, XML_FALSE);
}

static void XMLCALL on_start_tag(void *reader, const char *tag, const char **attributes)
{
    run_shielded(reader, start_element, &(struct element){.reader = reader, .tag = tag, .attributes = attributes});
}

static void XMLCALL on_end_tag(void *reader, const char *tag)
{
    run_shielded(reader, end_element, reader);
}

/* Entities and default attributes, which can multiply a text, are declared only here. No manifest has any. */
static void XMLCALL refuse_doctype(void *context, const char *name, const char *system, const char *public, int subset)
{
    XML_StopParser(((struct reader *)context)->parser, XML_FALSE);
}

static void free_parser(void *parser)
{
    XML_ParserFree(parser);
}

static void read_manifest(struct tm_etl_schemas *schemas, const uint8_t *guid, struct tm_span xml)
{
    if (!xml.size || xml.size > INT_MAX || !tm_etl_first_sight(schemas, guid, xml))
        return;
    struct tm_pool *scratch = tm_pool_child(schemas->pool);
    struct reader reader = {
        .pool = schemas->pool, .notes = schemas->notes, .scratch = scratch, .template_ids = tm_interner_make(scratch)};
    reader.parser = XML_ParserCreate("UTF-8");
    if (!reader.parser)
        tm_pool_exhausted(scratch);
    tm_pool_defer(scratch, free_parser, reader.parser);
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start_tag, on_end_tag);
    XML_SetStartDoctypeDeclHandler(reader.parser, refuse_doctype);
    /* After any other error, what came before it is kept. */
    if (XML_Parse(reader.parser, (const char *)xml.data, (int)xml.size, XML_TRUE) == XML_STATUS_ERROR &&
        XML_GetErrorCode(reader.parser) == XML_ERROR_NO_MEMORY)
        tm_pool_exhausted(scratch);

    if (reader.out_of_memory)
        tm_pool_resume_failure(scratch);

    if (reader.provider)
        tm_etl_add_provider(schemas, guid, reader.provider);
    TM_EACH(struct event, event, &reader.events) {
        struct tm_etl_description description = {.name = event->name, .alias = event->alias};
        if (event->template <reader.templates.count)
            description.fields = reader.templates.at[event->template];
        tm_etl_add_event(schemas, guid, event->id, event->version, description);
    }
    tm_pool_destroy(scratch);
}

static void forget_chunks(struct tm_pool *pool, struct tm_etl_partial *partial)
{
    TM_EACH_ROW(struct chunk, chunk, &partial->chunks)
        tm_release(pool, chunk->bytes);
    if (partial->expected)
        tm_table_deinit(&partial->chunks);
    partial->expected = 0;
}

/* Chunks may come in any order, since their thread can move to a processor whose buffer is written sooner. */
static void add_chunk(struct tm_etl_schemas *schemas, struct tm_etl_partial *partial, uint16_t expected,
                      struct tm_span bytes, uint64_t index)
{
    struct tm_pool *pool = schemas->pool;
    if (partial->expected != expected) {
        forget_chunks(pool, partial);
        partial->chunks = tm_table_make(pool, sizeof index, sizeof(struct chunk));
        partial->expected = expected;
    }
    struct chunk *kept = tm_table_put(&partial->chunks, &index);
    if (!kept->bytes) {
        kept->bytes = memcpy(tm_resize(pool, NULL, bytes.size, 1), bytes.data, bytes.size);
        kept->size = bytes.size;
    }
    if (partial->chunks.count < expected)
        return;
    struct tm_text xml = {.pool = pool};
    for (uint64_t i = 0; i < expected; i++) {
        kept = tm_table_put(&partial->chunks, &i);
        tm_put_bytes(&xml, kept->bytes, kept->size);
    }
    read_manifest(schemas, partial->sender.guid, tm_text_span(&xml));
    tm_release(pool, xml.data);
    forget_chunks(pool, partial);
}

void tm_etl_learn_manifest(struct tm_etl_schemas *schemas, const uint8_t *guid, uint32_t pid, struct tm_span payload)
{
    struct tm_cursor in = tm_cursor_at(payload, CHUNK_COUNT_AT);
    uint16_t expected = tm_read_u16(&in);
    uint16_t index = tm_read_u16(&in);
    if (in.failed || tm_u8_at(payload, FORMAT_AT) != FORMAT_XML || tm_u8_at(payload, MAGIC_AT) != MAGIC ||
        index >= expected)
        return;
    if (expected == 1) {
        read_manifest(schemas, guid, tm_read_rest(&in));
        return;
    }
    struct tm_etl_sender sender = {.pid = pid};
    memcpy(sender.guid, guid, sizeof sender.guid);
    add_chunk(schemas, tm_table_put(&schemas->partial_manifests, &sender), expected, tm_read_rest(&in), index);
}
