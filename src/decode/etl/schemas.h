/* schemas.h: what an ETL trace says about its own providers and events. All results live in the pool that is given.
 * Names are valid UTF-8. A description that is damaged gives what could be read of it, and never fails the trace. */
#pragma once

#include "base/notes.h"
#include "event/event.h"

/* The manifests and merged schemas seen so far. */
struct tm_etl_schemas;

struct tm_etl_schemas *tm_etl_schemas_create(struct tm_pool *pool, struct tm_notes *notes);
/* Takes the payload of an EventSource's event 65534. `guid` is 16 bytes. A manifest that is sent again costs no memory.
 */
void tm_etl_learn_manifest(struct tm_etl_schemas *schemas, const uint8_t *guid, uint32_t pid, struct tm_span payload);
/* Takes a TRACE_EVENT_INFO that merging added. */
void tm_etl_learn_event_info(struct tm_etl_schemas *schemas, struct tm_span payload);

/* The provider's name, or NULL. */
const char *tm_etl_provider_name(const struct tm_etl_schemas *schemas, const uint8_t *guid);
/* Sets `name` and `fields` if the event with `type`'s id and version is known. For a classic event, the id is its
 * opcode. */
bool tm_etl_describe(const struct tm_etl_schemas *schemas, const uint8_t *guid, struct tm_event_type *type);

/* TraceLogging: sets `provider` from extended item 12, and `name` and `fields` from item 11. Either may be empty. */
void tm_etl_describe_tracelogging(struct tm_pool *pool, struct tm_span traits, struct tm_span schema,
                                  struct tm_event_type *type);
