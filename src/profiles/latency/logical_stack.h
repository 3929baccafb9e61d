/* logical_stack.h: names the places of requests. A logical stack has the callers that a method had before it awaited,
 * in place of the thread pool and the tasks that happened to resume it. */
#pragma once

#include "base/text.h"
#include "names/recorder_frames.h"
#include "normalize/session/latency_log.h"
#include "profiles/context.h"
#include "profiles/cpu/working_stack.h"

struct tm_frame_spelling {
    bool is_looked_up, is_state_machine;
    const char *source_name;
};

struct tm_frame_async_role {
    bool is_looked_up;
    enum tm_async_role role;
};

/* Start with the first two fields. */
struct tm_logical_stacks {
    const struct tm_profile_context *context;
    const struct tm_latency_log *log;
    TM_VEC(struct tm_logical_stack) named;      /* by place */
    TM_VEC(struct tm_frame_async_role) roles;   /* by frame */
    TM_VEC(struct tm_frame_spelling) spellings; /* by frame */
    tm_ids path;
    struct tm_text source_name;
    struct tm_stack_trimmer trimmer;
    struct tm_recorder_frames recorder;
};

struct tm_logical_stack {
    struct tm_node_id node; /* may be the empty stack */
    unsigned awaiters;      /* its innermost frames that are the waiting methods of one task of runtime async */
    bool is_named;
    bool is_idle;        /* a thread of the pool that has no work item */
    bool in_recorder;    /* a sample found its thread there */
    bool in_http_client; /* one of its frames is HttpClient's */
    bool waits_for_task; /* its thread is blocked in Task.Wait or the like */
};

struct tm_logical_stack tm_logical_stack_of(struct tm_logical_stacks *stacks, struct tm_place_id place);
