#include "record/unused_events.h"

#include <strings.h>

#include "event/catalog.h"
#include "event/tasks.h"

static const uint32_t of_runtime[] = {
    5,   /* GC/CreateSegment */
    6,   /* GC/FreeSegment */
    13,  /* GC/FinalizersStop */
    14,  /* GC/FinalizersStart */
    29,  /* GC/FinalizeObject, which formats the name of each object's type */
    33,  /* GC/PinObjectAtGCTime, which does so during the pause */
    54,  /* ThreadPoolWorkerThreadAdjustment/Sample */
    56,  /* ThreadPoolWorkerThreadAdjustment/Stats */
    57,  /* ThreadPoolWorkerThread/Wait */
    63,  /* ThreadPool/IOEnqueue */
    64,  /* ThreadPool/IODequeue */
    146, /* Method/MemoryAllocatedForJitCode */
    200, /* GC/IncreaseMemoryPressure */
    201, /* GC/DecreaseMemoryPressure */
    202, /* GC/Mark, which comes for each kind of root on each heap */
    203, /* GC/Join */
    250, /* ExceptionCatch/Start. Those up to 256 cost twice as much as the throw's own event */
    251, /* ExceptionCatch/Stop */
    252, /* ExceptionFinally/Start */
    253, /* ExceptionFinally/Stop */
    254, /* ExceptionFilter/Start */
    255, /* ExceptionFilter/Stop */
    256, /* Exception/Stop */
};

/* TaskWaitContinuationStarted has no reader either, but its activity id ties a thread to its request. */
static const uint32_t of_tasks[] = {
    12, /* AwaitTaskContinuationScheduled */
};

struct tm_event_ids tm_unused_events(const char *provider)
{
    if (strcasecmp(provider, TM_RUNTIME_PROVIDER) == 0)
        return (struct tm_event_ids){of_runtime, TM_COUNT(of_runtime)};
    if (strcasecmp(provider, TM_TASK_PROVIDER) == 0)
        return (struct tm_event_ids){of_tasks, TM_COUNT(of_tasks)};
    return (struct tm_event_ids){0};
}
