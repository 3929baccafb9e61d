#include "record/file/queue.h"

/* An item is a struct tm_file_event, its frames and its payload. */
void tm_event_queue_add(struct tm_time_queue *queue, const struct tm_file_event *event)
{
    uint64_t since_earliest = (uint64_t)event->time - (uint64_t)INT64_MIN; /* keeps negative times first */
    tm_time_queue_add(queue, since_earliest, event, sizeof *event);
    tm_time_queue_extend(queue, event->frames);
    tm_time_queue_extend(queue, event->payload);
}

static struct tm_file_event event_of(struct tm_span item)
{
    struct tm_file_event event;
    memcpy(&event, item.data, sizeof event);
    event.frames.data = item.data + sizeof event;
    event.payload.data = event.frames.data + event.frames.size;
    return event;
}

void tm_event_queue_write(struct tm_time_queue *queue, struct tm_blocks *blocks, int64_t watermark, size_t most_bytes)
{
    tm_time_queue_sort(queue);
    size_t count = 0;
    for (size_t left = queue->bytes.size; count < queue->items.count; count++) {
        struct tm_span item = tm_time_queue_at(queue, count);
        struct tm_file_event event = event_of(item);
        if (event.time > watermark && left <= most_bytes)
            break;
        tm_blocks_add(blocks, &event, event.time <= watermark);
        left -= item.size;
    }
    tm_time_queue_remove_first(queue, count);
}
