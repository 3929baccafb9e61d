#include "normalize/collect/route_field.h"

#include <inttypes.h>
#include <strings.h>

#include "names/span_tags.h"

enum { MOST_OTHERS = 30, LONGEST_VALUE = 200 /* in characters */ };

struct tm_route_field tm_route_field_make(struct tm_pool *pool, const char *name)
{
    return (struct tm_route_field){.name = name,
                                   .decoder = name ? tm_field_decoder_create(pool) : NULL,
                                   .tags.pool = pool,
                                   .value.pool = pool,
                                   .others = tm_interner_make(pool)};
}

static bool is_wanted(struct tm_route_field *field, const char *name, size_t size)
{
    if (size == strlen(field->name) && strncasecmp(name, field->name, size) == 0)
        return true;
    if (field->others.keys.count <= MOST_OTHERS)
        tm_intern(&field->others, name, size);
    return false;
}

static const char *set_text(struct tm_route_field *field, const char *text, size_t size)
{
    struct tm_span rest = {(const uint8_t *)text, size};
    for (size_t taken = 0; rest.size && taken < LONGEST_VALUE; taken++)
        tm_next_rune(&rest);
    field->value.size = 0;
    tm_put_bytes(&field->value, text, size - rest.size);
    tm_put(&field->value, rest.size ? "[cut]" : "");
    return tm_text_string(&field->value);
}

const char *tm_route_field_of_span(struct tm_route_field *field, const struct tm_span_event *span)
{
    if (!field->name)
        return NULL;
    field->tags.size = 0;
    tm_put_utf16(&field->tags, span->tags);
    const char *tags = tm_text_string(&field->tags);
    for (struct tm_tag tag; tm_take_tag(&tags, &tag);)
        if (is_wanted(field, tag.key, tag.key_size))
            return set_text(field, tag.value, tag.value_size);
    return NULL;
}

static const char *text_of(struct tm_route_field *field, const struct tm_decoded_field *decoded)
{
    field->value.size = 0;
    switch (decoded->kind) {
    case TM_DECODED_SIGNED:
        tm_put_int(&field->value, decoded->signed_number);
        break;
    case TM_DECODED_UNSIGNED:
        tm_putf(&field->value, "%" PRIu64, decoded->unsigned_number);
        break;
    case TM_DECODED_FLOAT:
    case TM_DECODED_DOUBLE:
        tm_putf(&field->value, "%g", decoded->real);
        break;
    case TM_DECODED_BOOL:
        return decoded->truth ? "true" : "false";
    case TM_DECODED_DECIMAL:
    case TM_DECODED_TEXT:
        return set_text(field, decoded->text, strlen(decoded->text));
    case TM_DECODED_STRUCT:
    case TM_DECODED_ARRAY:
        return NULL;
    }
    return tm_text_string(&field->value);
}

const char *tm_route_field_of_event(struct tm_route_field *field, const struct tm_event *event)
{
    if (!field->name)
        return NULL;
    const struct tm_decoded_field *all =
        tm_decode_fields(field->decoder, event->type->fields, event->payload, event->pointer_size);
    for (const struct tm_decoded_field *one = all + 1; one <= all + all->descendants; one++) {
        bool is_candidate = one->name && !one->descendants && strcmp(one->name, TM_REST_FIELD) != 0;
        if (is_candidate && is_wanted(field, one->name, strlen(one->name)))
            return text_of(field, one);
    }
    return NULL;
}

const char *tm_route_field_others(const struct tm_route_field *field)
{
    struct tm_text list = {.pool = field->value.pool};
    for (uint32_t id = 1; id < field->others.keys.count; id++)
        tm_put_item(&list, tm_interned(&field->others, id));
    if (field->others.keys.count > MOST_OTHERS)
        tm_put(&list, " and perhaps more");
    return tm_text_string(&list);
}
