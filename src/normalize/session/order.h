/* order.h: holds events until no older one can come, then releases them by time. Ties keep their order.
 * Released events gather in a chunk, which goes to the relay when it is full. */
#pragma once

#include "base/notes.h"
#include "normalize/session/relay.h"

typedef TM_VEC(struct tm_waiting) tm_waiting_events;

/* Set the first three; the rest starts as zero. */
struct tm_order {
    struct tm_pool *pool;
    struct tm_notes *notes;
    struct tm_relay *relay;
    struct tm_chunk chunk; /* has the waiting events too */
    tm_waiting_events waiting, spare;
    size_t waiting_words;
    size_t held_back;       /* at the last release */
    int64_t put_off;        /* the last watermark, if it released nothing */
    int64_t released_until; /* the time of the last event that was released in order */
    bool unsorted;
    /* Events may come that are older than a watermark, so none is released until memory is short, or by a flush. */
    bool holds_back;
    bool is_marked; /* it holds back, and a watermark has come since memory was last short */
};

void tm_order_add(struct tm_order *order, const struct tm_event *event);
/* Releases the event now, for the collectors that take it in file order. */
void tm_order_add_at_once(struct tm_order *order, const struct tm_event *event);
/* No later event is older than `time`. The release may be put off until it pays. */
void tm_order_advance(struct tm_order *order, int64_t time);
/* Makes the release that was put off. */
void tm_order_catch_up(struct tm_order *order);
void tm_order_flush(struct tm_order *order);
/* Returns once the collectors have taken every event that was released. They then rest until the next call here. */
void tm_order_drain(struct tm_order *order);
