/* async_profiler.h: the events of the async profiler of .NET 11, which tell where methods built with runtime async
 * wait.
 *
 * Such methods that await each other form one task. Each thread gathers its steps in a batch, and the runtime logs that
 * as one event when it is full, when the thread has been quiet for a while, or at the thread's next step after
 * the profiler's settings have changed. What it has not logged when the recording stops is lost. */
#pragma once

#include "event/event.h"

#define TM_ASYNC_PROFILER_PROVIDER "System.Runtime.CompilerServices.AsyncProfilerEventSource"
/* With the keywords of the four kinds of step below. */
#define TM_ASYNC_PROFILER_RECORDING TM_ASYNC_PROFILER_PROVIDER ":0xE8:4"

enum tm_async_step_kind {
    TM_ASYNC_CREATE,   /* a call awaits for the first time, and returns a new task to its caller */
    TM_ASYNC_RESUME,   /* the thread takes up a task */
    TM_ASYNC_SUSPEND,  /* the task that the thread took up last awaits again */
    TM_ASYNC_COMPLETE, /* that task has ended, and the thread goes on to wake what waited for it */
};

struct tm_async_step {
    enum tm_async_step_kind kind;
    uint32_t task; /* the id that the task library's events use too; 0 for TM_ASYNC_COMPLETE */
};

enum { TM_ASYNC_DEEPEST_STACK = UINT8_MAX };

struct tm_async_record {
    struct tm_async_step step;
    uint64_t ticks; /* of the trace's clock */
    /* Where the task's methods await, innermost first. Completing has none. */
    uint64_t addresses[TM_ASYNC_DEEPEST_STACK];
    size_t depth;
    bool is_truncated;
};

/* How each kind of record gives its length. A trace's first batch declares those that a newer runtime has added. */
struct tm_async_format {
    uint8_t lengths[UINT8_MAX + 1];
};

struct tm_async_batch {
    struct tm_async_format *format;
    struct tm_cursor in; /* it has failed if the batch is damaged, or of an unknown version */
    uint32_t tid;        /* whose steps it has. Another thread may have logged it. */
    uint64_t ticks;
};

bool tm_is_async_batch(const struct tm_event_type *type);
struct tm_async_format tm_async_format_make(void);
/* The batch borrows the event's payload, and may add to `format`. */
struct tm_async_batch tm_async_batch_open(const struct tm_event *event, struct tm_async_format *format);
/* Moves all steps in the payload of such an event to a clock that is `ticks` ahead. */
void tm_async_batch_shift(void *payload, size_t size, int64_t ticks);
/* Skips the records that are none of the four steps. False at the end of what is readable. */
bool tm_async_batch_next(struct tm_async_batch *batch, struct tm_async_record *record);
