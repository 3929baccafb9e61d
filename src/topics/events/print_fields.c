#include "topics/events/print_fields.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"

/* With the fewest digits that read back as the same number. */
static void put_finite(struct tm_text *out, double real, bool is_single)
{
    char digits[40];
    for (int precision = is_single ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, real);
        double read_back = is_single ? strtof(digits, NULL) : strtod(digits, NULL);
        if (read_back == real)
            break;
    }
    tm_put(out, digits);
}

static void add_real(struct tm_json *json, const char *key, const struct tm_decoded_field *field)
{
    if (isnan(field->real))
        tm_json_string(json, key, "NaN");
    else if (isinf(field->real))
        tm_json_string(json, key, field->real < 0 ? "-Infinity" : "Infinity");
    else
        put_finite(tm_json_member(json, key), field->real, field->kind == TM_DECODED_FLOAT);
}

static void add_children(struct tm_json json, const struct tm_decoded_field *parent)
{
    TM_EACH_DECODED(child, parent)
    {
        if (child->name)
            tm_json_key(&json, child->name);
        tm_json_field(&json, NULL, child);
    }
    tm_json_end(&json);
}

void tm_json_field(struct tm_json *json, const char *key, const struct tm_decoded_field *field)
{
    switch (field->kind) {
    case TM_DECODED_SIGNED:
        tm_json_int(json, key, field->signed_number);
        break;
    case TM_DECODED_UNSIGNED:
        if (field->unsigned_number <= INT64_MAX)
            tm_json_int(json, key, (int64_t)field->unsigned_number);
        else
            tm_putf(tm_json_member(json, key), "%" PRIu64, field->unsigned_number);
        break;
    case TM_DECODED_FLOAT:
    case TM_DECODED_DOUBLE:
        add_real(json, key, field);
        break;
    case TM_DECODED_DECIMAL:
        tm_json_copy(json, key, tm_span_of(field->text));
        break;
    case TM_DECODED_BOOL:
        tm_json_value(json, key, tm_bool(field->truth));
        break;
    case TM_DECODED_TEXT:
        tm_json_string(json, key, field->text);
        break;
    case TM_DECODED_STRUCT:
        add_children(tm_json_object(json, key, TM_JSON_COMPACT), field);
        break;
    case TM_DECODED_ARRAY:
        add_children(tm_json_array(json, key, TM_JSON_COMPACT), field);
        break;
    }
}

void tm_put_field_json(struct tm_text *out, const struct tm_decoded_field *field)
{
    struct tm_json top = tm_json_top(out);
    tm_json_field(&top, NULL, field);
}

void tm_put_field_plain(struct tm_text *out, const struct tm_decoded_field *field, struct tm_text *scratch)
{
    bool is_one_word = field->kind == TM_DECODED_TEXT && *field->text && !strchr(field->text, ' ');
    if (is_one_word) {
        tm_put_plain(out, field->text);
        return;
    }
    scratch->size = 0;
    tm_put_field_json(scratch, field);
    tm_put_plain(out, tm_text_string(scratch));
}
