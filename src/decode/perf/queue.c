#include "decode/perf/queue.h"

enum { MOST_BYTES = 128 << 20 };

void tm_perf_queue_add(struct tm_perf_queue *queue, const struct tm_perf_attribute *attribute,
                       const struct tm_perf_record *record)
{
    struct tm_perf_stamp stamp = tm_perf_stamp_of(attribute, record);
    struct tm_perf_queued queued = {.time = stamp.has_time ? stamp.time : queue->newest,
                                    .attribute = attribute,
                                    .at = (uint32_t)queue->bytes.size,
                                    .size = (uint16_t)record->body.size,
                                    .misc = record->misc,
                                    .type = record->type};
    queue->is_unsorted |= queued.time < queue->newest;
    queue->newest = TM_MAX(queue->newest, queued.time);
    tm_put_bytes(&queue->bytes, record->body.data, record->body.size);
    TM_PUSH(queue->pool, &queue->records, queued);
}

bool tm_perf_queue_is_full(const struct tm_perf_queue *queue)
{
    return queue->bytes.size + queue->records.count * sizeof *queue->records.at > MOST_BYTES;
}

void tm_perf_queue_sort(struct tm_perf_queue *queue)
{
    if (queue->is_unsorted)
        TM_SORT(queue->pool, &queue->records, tm_by_u64, NULL);
    queue->is_unsorted = false;
}

size_t tm_perf_queue_end_round(struct tm_perf_queue *queue)
{
    tm_perf_queue_sort(queue);
    size_t ready = TM_COUNT_UP_TO(&queue->records, queue->newest_of_last_round);
    queue->newest_of_last_round = queue->newest;
    return ready;
}

struct tm_perf_record tm_perf_queue_record(const struct tm_perf_queue *queue, const struct tm_perf_queued *queued)
{
    return (struct tm_perf_record){.type = queued->type,
                                   .misc = queued->misc,
                                   .body = {(const uint8_t *)queue->bytes.data + queued->at, queued->size}};
}

void tm_perf_queue_remove_first(struct tm_perf_queue *queue, size_t count)
{
    if (!count)
        return;
    struct tm_text kept = queue->spare;
    kept.size = 0;
    for (size_t i = count; i < queue->records.count; i++) {
        struct tm_perf_queued queued = queue->records.at[i];
        const char *body = queue->bytes.data + queued.at;
        queued.at = (uint32_t)kept.size;
        tm_put_bytes(&kept, body, queued.size);
        queue->records.at[i - count] = queued;
    }
    queue->records.count -= count;
    queue->spare = queue->bytes;
    queue->bytes = kept;
}
