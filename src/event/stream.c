#include "event/stream.h"

#include "event/catalog.h"

struct tm_event_type *tm_stream_declare(struct tm_stream *stream, struct tm_event_type type)
{
    struct tm_event_type *kept = tm_copy(stream->pool, &type, sizeof type);
    tm_classify(stream->pool, kept);
    TM_PUSH(stream->pool, &stream->types, kept);
    stream->consumer.declare(stream->consumer.context, kept);
    return kept;
}
