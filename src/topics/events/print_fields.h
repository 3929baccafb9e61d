/* print_fields.h: the decoded fields of an event, as JSON and as text. */
#pragma once

#include "base/json.h"
#include "event/event.h"
#include "event/fields.h"

/* Adds the field and all that is inside it, compactly. Infinity and not-a-number become strings. */
void tm_json_field(struct tm_json *json, const char *key, const struct tm_decoded_field *field);
/* The same, as a document of its own. */
void tm_put_field_json(struct tm_text *out, const struct tm_decoded_field *field);
/* For a terminal: text of one word stands bare, and anything else is as in JSON. `scratch` is overwritten. */
void tm_put_field_plain(struct tm_text *out, const struct tm_decoded_field *field, struct tm_text *scratch);

/* The word as PerfView spells it. NULL unless `field`, one of the event's own, is a known enumeration with a known
 * value. */
const char *tm_enumeration_word(const struct tm_event_type *type, const struct tm_decoded_field *field);
