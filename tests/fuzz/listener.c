#include "listener.h"

#include "event/fields.h"

static void take(void *decoder, const struct tm_listed_event *event)
{
    tm_decode_fields(decoder, event->schema, event->payload, (unsigned)event->pointer_size);
}

struct tm_listing *listener_create(struct tm_pool *pool)
{
    struct tm_listing listing = {.stacks = true, .take = take, .context = tm_field_decoder_create(pool)};
    return tm_copy(pool, &listing, sizeof listing);
}
