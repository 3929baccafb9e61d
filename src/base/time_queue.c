#include "base/time_queue.h"

struct tm_time_queue tm_time_queue_make(struct tm_pool *pool)
{
    return (struct tm_time_queue){.bytes.pool = pool, .spare.pool = pool};
}

void tm_time_queue_sort(struct tm_time_queue *queue)
{
    if (queue->is_unsorted)
        TM_SORT(queue->bytes.pool, &queue->items, tm_by_u64, NULL);
    queue->is_unsorted = false;
}

void tm_time_queue_remove_first(struct tm_time_queue *queue, size_t count)
{
    if (!count)
        return;
    struct tm_text kept = queue->spare;
    kept.size = 0;
    for (size_t i = count; i < queue->items.count; i++) {
        struct tm_timed_item item = queue->items.at[i];
        const char *bytes = queue->bytes.data + item.offset;
        item.offset = (uint32_t)kept.size;
        tm_put_bytes(&kept, bytes, item.size);
        queue->items.at[i - count] = item;
    }
    queue->items.count -= count;
    queue->spare = queue->bytes;
    queue->bytes = kept;
}
