/* waiting.h: the queue in which the joiner's events wait. They are numbered from 1, in order.
 * Seconds of a busy trace pass through it, so nothing in it ever moves, and memory is used again as events leave. */
#pragma once

#include "base/vec.h"
#include "event/event.h"

struct tm_etl_waiting {
    struct tm_event event; /* its payload and activity ids are the queue's copies */
    int64_t ticks;
    uint64_t address;
    uint64_t previous; /* the number of the thread's event before it */
    struct tm_stack_handle kernel, user;
    bool passed;          /* a user half has come since */
    bool is_unattributed; /* no stack has yet told on which thread it happened */
    bool pid_is_target;   /* as in owner.h */
    bool shares_tick;     /* some other record has the same time */
};

enum { TM_ETL_WAITING_BLOCK = 1024 };

struct tm_etl_waiting_queue {
    struct tm_pool *pool;
    uint64_t first, end;                    /* the numbers of the oldest event, and of the next to come */
    size_t bytes;                           /* that the events take, with their payloads */
    TM_VEC(struct tm_etl_waiting *) blocks; /* of TM_ETL_WAITING_BLOCK events each */
    uint64_t base;                          /* the number with which the first block starts */
    struct tm_payload_chunk *chunk;         /* the one that is being filled */
};

struct tm_etl_waiting_queue tm_etl_waiting_queue_make(struct tm_pool *pool);
/* Adds a copy of the event, whose payload must be under 64 KiB, as that of any record is. The caller sets the rest. */
struct tm_etl_waiting *tm_etl_waiting_add(struct tm_etl_waiting_queue *queue, const struct tm_event *event);
void tm_etl_waiting_drop_first(struct tm_etl_waiting_queue *queue);

/* NULL if no event of that number waits. */
static inline struct tm_etl_waiting *tm_etl_waiting_at(const struct tm_etl_waiting_queue *queue, uint64_t number)
{
    if (number < queue->first || number >= queue->end)
        return NULL;
    uint64_t index = number - queue->base;
    return &queue->blocks.at[index / TM_ETL_WAITING_BLOCK][index % TM_ETL_WAITING_BLOCK];
}
