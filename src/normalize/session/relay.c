#include "normalize/session/relay.h"

/* Enough chunks to even out the two threads' pace. Fewer are on their way while they are large, since the kernel takes
 * longer to clear the memory of a chunk than the decoder takes to fill it. */
enum { SLOTS = 6, LARGE_SLOTS = 2, LARGE_WORDS = (1 << 20) / 8, HUGE_WORDS = (8 << 20) / 8 };

struct slot {
    struct tm_chunk chunk;
    const struct tm_relay *relay;
};

struct tm_relay {
    struct tm_pool *pool;
    tm_chunk_taker *take;
    void *context;
    struct tm_pool *thread_pool;
    struct tm_background *thread; /* or NULL */
    struct slot slots[SLOTS];     /* a ring */
    size_t sent, returned;
    struct tm_chunk spare[SLOTS]; /* the last to return is the first to be used again */
    size_t spare_count;
};

struct tm_relay *tm_relay_create(struct tm_pool *pool, tm_chunk_taker *take, void *context)
{
    struct tm_relay *relay = TM_NEW(pool, struct tm_relay);
    *relay = (struct tm_relay){.pool = pool, .take = take, .context = context};
    if (tm_pool_allows_threads(pool)) {
        relay->thread_pool = tm_pool_child(pool);
        relay->thread = tm_background_create(relay->thread_pool);
    }
    return relay;
}

static void take_slot(void *data)
{
    const struct slot *slot = data;
    struct tm_chunk chunk = slot->chunk; /* the sender writes the slots beside this one */
    slot->relay->take(slot->relay->context, &chunk);
}

static size_t slots_for(const struct tm_relay *relay, const struct tm_chunk *chunk)
{
    if (!relay->thread || chunk->store.count > HUGE_WORDS)
        return 1;
    return chunk->store.count > LARGE_WORDS ? LARGE_SLOTS : SLOTS;
}

/* Returns a chunk that the collectors are done with, or else a new one, once a slot is free. */
static struct tm_chunk make_room(struct tm_relay *relay, size_t slots)
{
    if (relay->thread)
        tm_background_wait(relay->thread, slots - 1);
    while (relay->sent - relay->returned >= slots)
        relay->spare[relay->spare_count++] = relay->slots[relay->returned++ % SLOTS].chunk;
    return relay->spare_count ? relay->spare[--relay->spare_count] : (struct tm_chunk){0};
}

void tm_relay_send(struct tm_relay *relay, struct tm_chunk *chunk)
{
    bool is_huge = chunk->store.count > HUGE_WORDS;
    struct tm_chunk spent = make_room(relay, slots_for(relay, chunk));
    struct slot *slot = &relay->slots[relay->sent++ % SLOTS];
    *slot = (struct slot){.chunk = *chunk, .relay = relay};
    if (spent.store.capacity > HUGE_WORDS && !is_huge) { /* or huge stores would spread over all slots */
        tm_release(relay->pool, spent.store.at);
        spent.store.at = NULL;
        spent.store.capacity = 0;
    }
    *chunk = spent;
    chunk->store.count = chunk->ready.count = 0;
    if (relay->thread)
        tm_background_add(relay->thread, take_slot, slot);
    else
        take_slot(slot);
}

void tm_relay_drain(struct tm_relay *relay, struct tm_chunk *chunk)
{
    if (relay->thread)
        tm_background_wait(relay->thread, 0);
    relay->take(relay->context, chunk);
    chunk->ready.count = 0;
}

struct tm_background *tm_relay_thread(const struct tm_relay *relay)
{
    return relay->thread;
}

void tm_relay_stop_thread(struct tm_relay *relay)
{
    if (!relay->thread)
        return;
    tm_background_wait(relay->thread, 0);
    tm_pool_destroy(relay->thread_pool);
    relay->thread = NULL;
}
