#include "listener.h"

#include "topics/events/print_fields.h"

struct listener {
    struct tm_field_decoder *decoder;
    struct tm_text json;
};

static void take(void *context, const struct tm_listed_event *event)
{
    struct listener *listener = context;
    listener->json.size = 0;
    tm_put_field_json(&listener->json, tm_decode_fields(listener->decoder, event->schema, event->payload,
                                                        (unsigned)event->pointer_size));
}

struct tm_listing *listener_create(struct tm_pool *pool)
{
    struct listener listener = {.decoder = tm_field_decoder_create(pool), .json.pool = pool};
    struct tm_listing listing = {.stacks = true, .take = take, .context = tm_copy(pool, &listener, sizeof listener)};
    return tm_copy(pool, &listing, sizeof listing);
}
