/* async_batches.h: turns the async profiler's batches into events of one step each, at their own times and threads.
 *
 * A batch may come many seconds after its steps. So from the first batch on, the order holds back all events for as
 * long as its memory allows. It belongs to the decoder's thread. */
#pragma once

#include "event/async_profiler.h"
#include "event/stream.h"
#include "normalize/session/order.h"

struct tm_async_batches {
    struct tm_event_type step_type; /* no stream has it, so it is never counted or listed */
    struct tm_async_format format;
    int64_t steps, late_steps, unreadable_batches;
};

/* `takers` has a bit for each collector that wants the steps. */
struct tm_async_batches *tm_async_batches_create(struct tm_order *order, uint32_t takers);
void tm_async_batches_unpack(struct tm_async_batches *batches, struct tm_stream *stream, struct tm_order *order,
                             const struct tm_event *event);
/* Warns of the steps that were left out. */
void tm_async_batches_finish(const struct tm_async_batches *batches, struct tm_notes *notes);

/* False if the event is not a step. `batches` may be NULL. A step's stack has the methods that await. */
static inline bool tm_async_step_of(const struct tm_async_batches *batches, const struct tm_event *event,
                                    struct tm_async_step *step)
{
    if (!batches || event->type != &batches->step_type)
        return false;
    memcpy(step, event->payload.data, sizeof *step);
    return true;
}
