/* relay.h: passes chunks of events from the decoder's thread to the collectors, which run on a second one.
 * The collectors see the same events in the same order with or without that thread. */
#pragma once

#include "base/background.h"
#include "normalize/session/chunk.h"

/* Takes the chunk's ready events. */
typedef void tm_chunk_taker(void *context, const struct tm_chunk *chunk);

struct tm_relay;

struct tm_relay *tm_relay_create(struct tm_pool *pool, tm_chunk_taker *take, void *context);
/* Has a full chunk taken, perhaps later. `chunk` becomes an empty one, and the store that it had can still be read
 * until the next call. */
void tm_relay_send(struct tm_relay *relay, struct tm_chunk *chunk);
/* Waits for the chunks that were sent, and then has the ready events of this one taken on the caller's thread. */
void tm_relay_drain(struct tm_relay *relay, struct tm_chunk *chunk);
/* The thread that takes the chunks. Waiting for it leaves the collectors at rest. */
struct tm_background *tm_relay_thread(const struct tm_relay *relay);
/* Waits for the chunks that were sent, and ends the thread. Later ones are taken at once, by the caller's thread. */
void tm_relay_stop_thread(struct tm_relay *relay);
