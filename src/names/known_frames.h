/* known_frames.h: the one table of what the functions of the runtime and of common libraries mean. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* What a thread is doing when the function is the innermost frame of its stack. */
enum tm_call_kind {
    TM_CALL_UNKNOWN,
    TM_CALL_WAIT,      /* it blocks, or spins before it does, even when it is sampled as managed */
    TM_CALL_WORK,      /* it computes, mostly in native code, or makes system calls that never block */
    TM_CALL_IO,        /* it works if the data is at hand and else blocks; a caller may say which */
    TM_CALL_SPIN,      /* it keeps its processor busy, which is work unless a wait called it */
    TM_CALL_WRAPPER,   /* it only passes a call on, so its caller decides */
    TM_CALL_THREADING, /* it is in any other threading code of the runtime, so its caller decides */
    TM_CALL_DISPATCH,  /* it runs work items or callbacks, which are no part of a wait further out */
};

/* What the function means anywhere in a stack. */
enum tm_frame_role {
    TM_ROLE_NONE,
    TM_ROLE_GC_POLL,   /* where the sampler's own suspension stops a thread */
    TM_ROLE_PLUMBING,  /* between the code that locks, waits, throws or collects, and the event that says so */
    TM_ROLE_POOL_WORK, /* a pool thread is running a work item */
    TM_ROLE_PIPELINE,  /* ASP.NET Core passes a request on, so its callers do not answer for its callees */
};

/* What the function means in the logical stack of a request. */
enum tm_async_role {
    TM_ASYNC_NONE,
    TM_ASYNC_RESUMER,   /* its callers only explain how the thread came to run its callee */
    TM_ASYNC_POOL_LOOP, /* the same, and the thread is idle unless another resumer follows */
    TM_ASYNC_MACHINERY, /* of asynchronous methods; never shown */
    TM_ASYNC_LOGGING,   /* between a method that waits and the event that says so */
    TM_ASYNC_TASK_WAIT,
    TM_ASYNC_HTTP_CLIENT,
};

/* Whether the function, and all that it calls, runs only because the process is being recorded. */
enum tm_recorder_role {
    TM_RECORDER_ROLE_NONE,
    TM_RECORDER_ROLE_WRITING,  /* one of the program's threads prepares or writes an event */
    TM_RECORDER_ROLE_SET_UP,   /* a provider is turned on or off, which happens once */
    TM_RECORDER_ROLE_THREAD,   /* a thread that only samples, polls or sends */
    TM_RECORDER_ROLE_LISTENER, /* the program listens to events itself, and would do so without a recording */
    TM_RECORDER_ROLE_RESUMER,  /* what it calls is the program's again */
};

struct tm_known_frame {
    enum tm_call_kind call;
    enum tm_frame_role role;
    enum tm_async_role async;
    const char *thread; /* what a thread is called that has this frame near its root, or NULL */
};

/* `name` is a frame's name, full or short. This goes through the whole table, so keep the answer for each frame. */
struct tm_known_frame tm_known_frame(const char *name);

static inline enum tm_frame_role tm_frame_role(const char *name)
{
    return tm_known_frame(name).role;
}

/* This looks only at the few rows about the recorder, so it may be asked of every frame of a trace. */
enum tm_recorder_role tm_recorder_role(const char *name);

#define TM_POOL_THREAD_NAME ".NET TP Worker"

/* The runtime's threads that sample, stream events and answer on its diagnostics socket. `name` may be NULL. */
static inline bool tm_is_recorder_thread(const char *name)
{
    return name && (strcmp(name, ".NET EventPipe") == 0 || strcmp(name, ".NET Sampler") == 0);
}
