#include "base/json.h"

#include "base/escape.h"

enum { INDENT = 2 };

static void start_line(struct tm_text *out, size_t depth)
{
    tm_put_char(out, '\n');
    tm_put_spaces(out, INDENT * depth);
}

void tm_json_space_member(struct tm_json *json)
{
    if (json->layout == TM_JSON_SPACED && json->has_members)
        tm_put_char(json->out, ' ');
    else if (json->layout == TM_JSON_LINES)
        start_line(json->out, 0);
    else if (json->layout == TM_JSON_INDENTED)
        start_line(json->out, json->depth);
}

void tm_json_space_end(struct tm_json *json)
{
    if (json->layout == TM_JSON_LINES)
        start_line(json->out, 0);
    else if (json->layout == TM_JSON_INDENTED && json->has_members)
        start_line(json->out, json->depth - 1);
}

void tm_json_key(struct tm_json *object, const char *name)
{
    tm_json_string(object, NULL, name);
    tm_put_char(object->out, ':');
    if (object->layout == TM_JSON_SPACED || object->layout == TM_JSON_INDENTED)
        tm_put_char(object->out, ' ');
    object->awaits_value = true;
}

void tm_json_string(struct tm_json *json, const char *key, const char *string)
{
    tm_put_json(tm_json_member(json, key), string);
}

static void add_list(struct tm_json *json, const char *key, const tm_strings *list)
{
    struct tm_json array = tm_json_array(json, key, TM_JSON_SPACED);
    TM_EACH(const char *const, item, list)
        tm_json_string(&array, NULL, *item);
    tm_json_end(&array);
}

void tm_json_value(struct tm_json *json, const char *key, struct tm_value value)
{
    switch (value.kind) {
    case TM_VALUE_NONE:
        tm_put(tm_json_member(json, key), "null");
        break;
    case TM_VALUE_TEXT:
        tm_json_string(json, key, value.text);
        break;
    case TM_VALUE_JSON:
        tm_put(tm_json_member(json, key), value.text);
        break;
    case TM_VALUE_LIST:
        add_list(json, key, value.list);
        break;
    case TM_VALUE_UTC:
        tm_put_char(tm_json_member(json, key), '"');
        tm_put_value_bare(json->out, value);
        tm_put_char(json->out, '"');
        break;
    default:
        tm_put_value_bare(tm_json_member(json, key), value);
    }
}

void tm_json_record(struct tm_json *json, const char *key, const char *const *names, const struct tm_value *values,
                    size_t count)
{
    struct tm_json object = tm_json_object(json, key, TM_JSON_SPACED);
    for (size_t i = 0; i < count; i++)
        tm_json_value(&object, names[i], values[i]);
    tm_json_end(&object);
}
