/* listing.h: hands chosen events, in time order, to whoever lists them. It keeps none. */
#pragma once

#include "base/ids.h"
#include "event/stream.h"

/* Only the payload is borrowed for the call; the rest lives as long as the session. */
struct tm_listed_event {
    int64_t time;
    const struct tm_event_type *type;
    struct tm_fields schema; /* the trace's, else the one that tracemill knows, else none */
    struct tm_span payload;
    struct tm_activity_ids activity;
    uint32_t pid, tid;          /* or TM_NO_ID */
    struct tm_thread_id thread; /* in the summary */
    struct tm_site_id site;     /* 0 without a stack, or unless `stacks` is set */
    uint64_t pointer_size;
};

/* For the session's options, with TM_NEED_LISTING. */
struct tm_listing {
    tm_strings matches; /* patterns for tm_event_matches; none takes all */
    tm_ids pids, tids;  /* likewise */
    bool stacks;        /* the pass must have TM_NEED_TOTALS too */
    void (*take)(void *context, const struct tm_listed_event *event);
    void *context;
    bool matched; /* set once an event matches, whatever its time, process and thread */
};
