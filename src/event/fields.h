/* fields.h: decodes a payload by its schema, into JSON and text for each field. */
#pragma once

#include "base/text.h"
#include "event/schema.h"

#define TM_REST_FIELD "_rest" /* the bytes that the schema does not explain, in hex */

struct tm_decoded_field {
    const char *name, *json;
    const char *text; /* a string without its quotes and escapes; anything else as in JSON */
};

typedef TM_VEC(struct tm_decoded_field) tm_decoded_fields;

struct tm_field_decoder;

struct tm_field_decoder *tm_field_decoder_create(struct tm_pool *pool);
/* Stops before the first field that cannot be read whole. The size of the result is bounded by that of the payload,
 * whatever the schema says. It holds until the next call. */
const tm_decoded_fields *tm_decode_fields(struct tm_field_decoder *decoder, struct tm_fields schema,
                                          struct tm_span payload, unsigned pointer_size);
/* As one JSON object, on one line. */
void tm_put_fields_json(struct tm_text *out, const tm_decoded_fields *fields);
