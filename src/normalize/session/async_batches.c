#include "normalize/session/async_batches.h"

#include <inttypes.h>

enum { NOTABLE_PERCENT = 1 };

struct tm_async_batches *tm_async_batches_create(struct tm_order *order, uint32_t takers)
{
    struct tm_async_batches *batches = TM_NEW(order->pool, struct tm_async_batches);
    batches->step_type =
        (struct tm_event_type){.provider = TM_ASYNC_PROFILER_PROVIDER, .name = "AsyncStep", .in_order = takers};
    batches->format = tm_async_format_make();
    order->holds_back = true;
    return batches;
}

static struct tm_stack_handle stack_of(struct tm_stream *stream, const struct tm_async_record *record)
{
    if (!record->depth || !stream->consumer.wants_stacks)
        return (struct tm_stack_handle){0};
    struct tm_span frames = {(const uint8_t *)record->addresses, record->depth * sizeof *record->addresses};
    return tm_stacks_add(&stream->stacks, frames, sizeof *record->addresses, record->is_truncated ? record->depth : 0);
}

void tm_async_batches_unpack(struct tm_async_batches *batches, struct tm_stream *stream, struct tm_order *order,
                             const struct tm_event *event)
{
    struct tm_async_batch batch = tm_async_batch_open(event, &batches->format);
    struct tm_async_record record;
    while (tm_async_batch_next(&batch, &record)) {
        int64_t time = TM_MIN(tm_stream_time(stream, record.ticks), event->time);
        if (time < 0) /* it is left over from an earlier recording */
            continue;
        batches->steps++;
        if (time < order->released_until) {
            batches->late_steps++;
            continue;
        }
        tm_order_add(order, &(struct tm_event){.time = time,
                                               .type = &batches->step_type,
                                               .payload = {(const uint8_t *)&record.step, sizeof record.step},
                                               .pid = event->pid,
                                               .tid = batch.tid,
                                               .stack = stack_of(stream, &record),
                                               .pointer_size = event->pointer_size});
    }
    batches->unreadable_batches += batch.in.failed;
}

void tm_async_batches_finish(const struct tm_async_batches *batches, struct tm_notes *notes)
{
    if (batches->unreadable_batches)
        tm_warn(notes,
                "%" PRId64 " events of the async profiler are damaged or of a newer format, so some awaits are missing",
                batches->unreadable_batches);
    double late_share = tm_percent(batches->late_steps, batches->steps);
    if (late_share >= NOTABLE_PERCENT)
        tm_warn(notes,
                "%.1f%% of the async profiler's steps were logged too late to use; run the program with "
                "DOTNET_AsyncProfiler_EventBufferSize=1024",
                late_share);
}
