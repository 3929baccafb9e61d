/* known_frames.h: the one table of what the functions of the runtime and of common libraries mean. */
#pragma once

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

#define TM_POOL_THREAD_NAME ".NET TP Worker"
