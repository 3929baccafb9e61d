/* time_queue.h: holds copies of items of any size until their turn has come, and puts them in time order.
 * Its user takes items out before they fill 4 GiB. */
#pragma once

#include "base/text.h"

struct tm_timed_item {
    uint64_t time;
    uint32_t offset, size; /* in the queue's bytes */
};

/* Start with tm_time_queue_make. */
struct tm_time_queue {
    TM_VEC(struct tm_timed_item) items;
    struct tm_text bytes, spare;
    uint64_t newest; /* of all times that were ever added */
    bool is_unsorted;
};

struct tm_time_queue tm_time_queue_make(struct tm_pool *pool);

static inline void tm_time_queue_add(struct tm_time_queue *queue, uint64_t time, const void *data, size_t size)
{
    struct tm_timed_item item = {.time = time, .offset = (uint32_t)queue->bytes.size, .size = (uint32_t)size};
    queue->is_unsorted |= time < queue->newest;
    queue->newest = TM_MAX(queue->newest, time);
    tm_put_bytes(&queue->bytes, data, size);
    TM_PUSH(queue->bytes.pool, &queue->items, item);
}

/* Appends to the item that was just added. */
static inline void tm_time_queue_extend(struct tm_time_queue *queue, struct tm_span more)
{
    tm_put_bytes(&queue->bytes, more.data, more.size);
    queue->items.at[queue->items.count - 1].size += (uint32_t)more.size;
}

/* The bytes are not aligned, and hold until the queue changes. */
static inline struct tm_span tm_time_queue_at(const struct tm_time_queue *queue, size_t index)
{
    struct tm_timed_item item = queue->items.at[index];
    return (struct tm_span){.data = (const uint8_t *)queue->bytes.data + item.offset, .size = item.size};
}

/* Items with equal times keep their order. */
void tm_time_queue_sort(struct tm_time_queue *queue);
void tm_time_queue_remove_first(struct tm_time_queue *queue, size_t count);
