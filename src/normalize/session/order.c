#include "normalize/session/order.h"

enum { MOST_HELD_WORDS = (64 << 20) / 8 };
enum { MOST_WORDS = (128 << 20) / 8, CHUNK_WORDS = (256 << 10) / 8, WORTH_SORTING = 512 };

struct tm_waiting {
    int64_t time;
    struct tm_chunk_place place;
};

static const struct tm_waiting *end_of_run(const struct tm_waiting *at, const struct tm_waiting *end)
{
    if (at == end)
        return end;
    for (at++; at < end && at[-1].time <= at->time;)
        at++;
    return at;
}

/* Merges each two neighbouring runs of `from` into `to`. Returns how many runs that leaves. */
static size_t merge_runs(const tm_waiting_events *from, struct tm_waiting *to)
{
    size_t runs = 0;
    const struct tm_waiting *end = from->at + from->count;
    for (const struct tm_waiting *left = from->at; left < end; runs++) {
        const struct tm_waiting *middle = end_of_run(left, end), *right = middle;
        const struct tm_waiting *right_end = end_of_run(middle, end);
        while (left < middle && right < right_end)
            *to++ = right->time < left->time ? *right++ : *left++;
        to = mempcpy(to, left, (size_t)(middle - left) * sizeof *to);
        to = mempcpy(to, right, (size_t)(right_end - right) * sizeof *to);
        left = right_end;
    }
    return runs;
}

/* Each capturing thread's events come as a run in order of time. Merging those is several times faster than tm_sort. */
static void sort(struct tm_order *order)
{
    while (order->unsorted) {
        TM_RESERVE(order->pool, &order->spare, order->waiting.count);
        order->unsorted = merge_runs(&order->waiting, order->spare.at) > 1;
        tm_waiting_events merged = order->spare;
        merged.count = order->waiting.count;
        order->spare = order->waiting;
        order->waiting = merged;
    }
}

/* The waiting events are copied to the next chunk, so this one goes only when it has released more than that. */
static void send_if_full(struct tm_order *order)
{
    size_t released_words = order->chunk.store.count - order->waiting_words;
    if (released_words < CHUNK_WORDS || released_words < order->waiting_words)
        return;
    const uint64_t *sent = order->chunk.store.at;
    tm_relay_send(order->relay, &order->chunk);
    TM_EACH(struct tm_waiting, waiting, &order->waiting) {
        struct tm_chunk_place old = waiting->place;
        waiting->place = tm_chunk_reserve(order->pool, &order->chunk, old.words);
        memcpy(order->chunk.store.at + waiting->place.at, sent + old.at, old.words * sizeof *sent);
    }
}

static void release_up_to(struct tm_order *order, int64_t time)
{
    sort(order);
    struct tm_chunk *chunk = &order->chunk;
    TM_RESERVE(order->pool, &chunk->ready, chunk->ready.count + order->waiting.count);
    struct tm_waiting *waiting = order->waiting.at;
    struct tm_ready_event *ready = chunk->ready.at + chunk->ready.count;
    size_t released = 0, words = 0;
    for (; released < order->waiting.count && waiting[released].time <= time; released++) {
        ready[released] = (struct tm_ready_event){.at = waiting[released].place.at};
        words += waiting[released].place.words;
    }
    chunk->ready.count += released;
    order->waiting_words -= words;
    order->waiting.count -= released;
    order->held_back = order->waiting.count;
    if (released) {
        order->released_until = waiting[released - 1].time;
        memmove(waiting, waiting + released, order->waiting.count * sizeof *waiting);
    }
    send_if_full(order);
}

static void release_older_half(struct tm_order *order)
{
    tm_order_drain(order); /* the collectors write notes too */
    if (order->unsorted && !order->is_marked)
        tm_warn(order->notes,
                "over %d MiB of events came with no mark of their order; pauses, waits and the names of reused "
                "addresses may be wrong",
                MOST_WORDS >> 17);
    order->is_marked = false;
    sort(order);
    release_up_to(order, order->waiting.at[order->waiting.count / 2].time);
}

void tm_order_add(struct tm_order *order, const struct tm_event *event)
{
    size_t count = order->waiting.count;
    struct tm_chunk_place place = tm_chunk_pack(order->pool, &order->chunk, event);
    order->unsorted |= count && order->waiting.at[count - 1].time > event->time;
    TM_PUSH(order->pool, &order->waiting, (struct tm_waiting){.time = event->time, .place = place});
    order->waiting_words += place.words;
    if (order->waiting_words > (order->is_marked ? MOST_HELD_WORDS : MOST_WORDS))
        release_older_half(order);
}

void tm_order_add_at_once(struct tm_order *order, const struct tm_event *event)
{
    struct tm_chunk_place place = tm_chunk_pack(order->pool, &order->chunk, event);
    TM_PUSH(order->pool, &order->chunk.ready, (struct tm_ready_event){.at = place.at, .is_at_once = true});
    send_if_full(order);
}

void tm_order_advance(struct tm_order *order, int64_t time)
{
    if (order->holds_back) {
        order->is_marked = true;
        return;
    }
    order->put_off = time == INT64_MAX ? 0 : time;
    if (time == INT64_MAX || order->waiting.count >= 2 * order->held_back + WORTH_SORTING)
        release_up_to(order, time);
}

void tm_order_catch_up(struct tm_order *order)
{
    release_up_to(order, order->put_off);
}

void tm_order_flush(struct tm_order *order)
{
    release_up_to(order, INT64_MAX);
}

void tm_order_drain(struct tm_order *order)
{
    tm_relay_drain(order->relay, &order->chunk);
}
