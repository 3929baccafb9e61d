#include "decode/perf/queue.h"

enum { MOST_BYTES = 128 << 20 };

/* The start of an item. The record's body follows. */
struct head {
    const struct tm_perf_attribute *attribute;
    uint32_t type, misc;
};

void tm_perf_queue_add(struct tm_perf_queue *queue, const struct tm_perf_attribute *attribute,
                       const struct tm_perf_record *record)
{
    struct tm_perf_stamp stamp = tm_perf_stamp_of(attribute, record);
    struct head head = {.attribute = attribute, .type = record->type, .misc = record->misc};
    tm_time_queue_add(&queue->records, stamp.has_time ? stamp.time : queue->records.newest, &head, sizeof head);
    tm_time_queue_extend(&queue->records, record->body);
}

bool tm_perf_queue_is_full(const struct tm_perf_queue *queue)
{
    return queue->records.bytes.size + queue->records.items.count * sizeof(struct tm_timed_item) > MOST_BYTES;
}

size_t tm_perf_queue_end_round(struct tm_perf_queue *queue)
{
    tm_time_queue_sort(&queue->records);
    size_t ready = TM_COUNT_UP_TO(&queue->records.items, queue->newest_of_last_round);
    queue->newest_of_last_round = queue->records.newest;
    return ready;
}

struct tm_perf_queued tm_perf_queue_at(const struct tm_perf_queue *queue, size_t index)
{
    struct tm_span item = tm_time_queue_at(&queue->records, index);
    struct head head;
    memcpy(&head, item.data, sizeof head);
    struct tm_span body = {.data = item.data + sizeof head, .size = item.size - sizeof head};
    return (struct tm_perf_queued){.time = queue->records.items.at[index].time,
                                   .attribute = head.attribute,
                                   .record = {.type = head.type, .misc = (uint16_t)head.misc, .body = body}};
}
