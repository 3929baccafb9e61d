/* clr_runtime.h: typed views of the events about compiling, threads and GC handles. The rules of clr.h hold here too.
 */
#pragma once

#include "event/clr.h"

static inline uint32_t tm_method_tier(const struct tm_method *method)
{
    return method->flags >> 7 & 7;
}

/* The id of the method in JittingStarted. */
static inline bool tm_jit_start_parse(const struct tm_event *event, uint64_t *out)
{
    struct tm_cursor in = tm_payload(event);
    *out = tm_read_u64(&in);
    return !in.failed;
}

/* The full name, in UTF-16, of the assembly that AssemblyLoader/Start asks for. */
static inline bool tm_assembly_load_parse(const struct tm_event *event, struct tm_span *name)
{
    struct tm_cursor in = tm_payload(event);
    tm_skip(&in, TM_CLR_INSTANCE_SIZE);
    *name = tm_read_utf16z(&in);
    return !in.failed;
}

struct tm_managed_thread {
    uint32_t id;  /* as Thread.ManagedThreadId gives it; a later thread may get it again */
    uint32_t tid; /* the system's */
};

static inline bool tm_managed_thread_parse(const struct tm_event *event, struct tm_managed_thread *out)
{
    struct tm_cursor in = tm_payload(event);
    tm_skip(&in, 20); /* the addresses of the thread and its domain, and flags */
    out->id = tm_read_u32(&in);
    out->tid = tm_read_u32(&in);
    return !in.failed;
}

struct tm_handle_event {
    uint64_t id;
    uint32_t kind; /* 0 where it is destroyed, since that event has none */
};

static inline bool tm_handle_event_parse(const struct tm_event *event, struct tm_handle_event *out)
{
    struct tm_cursor in = tm_payload(event);
    *out = (struct tm_handle_event){.id = tm_read_pointer(&in, event->pointer_size)};
    if (event->type->kind == TM_EVENT_HANDLE_SET) {
        tm_read_pointer(&in, event->pointer_size); /* the object */
        out->kind = tm_read_u32(&in);
    }
    return !in.failed;
}
