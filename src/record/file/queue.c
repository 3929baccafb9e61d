#include "record/file/queue.h"

/* At `offset` lie a struct tm_file_event, its frames and its payload. */
struct tm_queued_event {
    int64_t time;
    uint32_t offset, size;
};

struct tm_event_queue tm_event_queue_make(struct tm_pool *pool)
{
    return (struct tm_event_queue){.bytes = {.pool = pool}, .spare = {.pool = pool}};
}

void tm_event_queue_add(struct tm_event_queue *queue, const struct tm_file_event *event)
{
    size_t offset = queue->bytes.size;
    tm_put_bytes(&queue->bytes, event, sizeof *event);
    tm_put_bytes(&queue->bytes, event->frames.data, event->frames.size);
    tm_put_bytes(&queue->bytes, event->payload.data, event->payload.size);
    TM_PUSH(queue->bytes.pool, &queue->index,
            (struct tm_queued_event){
                .time = event->time, .offset = (uint32_t)offset, .size = (uint32_t)(queue->bytes.size - offset)});
}

static struct tm_file_event event_at(const struct tm_event_queue *queue, uint32_t offset)
{
    const uint8_t *bytes = (const uint8_t *)queue->bytes.data + offset;
    struct tm_file_event event;
    memcpy(&event, bytes, sizeof event);
    event.frames.data = bytes + sizeof event;
    event.payload.data = event.frames.data + event.frames.size;
    return event;
}

static void drop_first(struct tm_event_queue *queue, size_t count)
{
    struct tm_text kept = queue->spare;
    kept.size = 0;
    for (size_t i = count; i < queue->index.count; i++) {
        struct tm_queued_event entry = queue->index.at[i];
        const char *bytes = queue->bytes.data + entry.offset;
        entry.offset = (uint32_t)kept.size;
        tm_put_bytes(&kept, bytes, entry.size);
        queue->index.at[i - count] = entry;
    }
    queue->index.count -= count;
    queue->spare = queue->bytes;
    queue->bytes = kept;
}

void tm_event_queue_write(struct tm_event_queue *queue, struct tm_blocks *blocks, int64_t watermark, size_t most_bytes)
{
    TM_SORT(queue->bytes.pool, &queue->index, tm_by_i64, NULL);
    size_t count = 0;
    for (size_t left = queue->bytes.size; count < queue->index.count; count++) {
        struct tm_queued_event entry = queue->index.at[count];
        if (entry.time > watermark && left <= most_bytes)
            break;
        struct tm_file_event event = event_at(queue, entry.offset);
        tm_blocks_add(blocks, &event, entry.time <= watermark);
        left -= entry.size;
    }
    if (count)
        drop_first(queue, count);
}
