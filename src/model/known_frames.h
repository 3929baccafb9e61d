/* known_frames.h: the runtime's functions that mean something to an analysis. */
#pragma once

#include <stdbool.h>

enum tm_frame_role {
    TM_ROLE_NONE,
    TM_ROLE_WAIT,      /* a thread with this leaf uses no processor, even when it is sampled as managed */
    TM_ROLE_GC_POLL,   /* where the sampler's own suspension stops a thread */
    TM_ROLE_PLUMBING,  /* between the code that locks, waits, throws or collects, and the event that says so */
    TM_ROLE_POOL_WORK, /* a pool thread is running a work item */
    TM_ROLE_THREAD,    /* the start of a kind of thread */
};

/* `name` is a frame's name, full or short. */
enum tm_frame_role tm_frame_role(const char *name);
/* What a thread is called that has this frame near its root, or NULL. */
const char *tm_thread_name_for(const char *name);

#define TM_POOL_THREAD_NAME ".NET TP Worker"
