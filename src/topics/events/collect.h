/* collect.h: hands chosen events, in time order, to whoever lists them, and counts events by name and thread. */
#pragma once

#include "base/ids.h"
#include "event/stream.h"
#include "normalize/result.h"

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

/* The settings of tm_listing_collector, which keeps no event. */
struct tm_listing {
    tm_strings matches; /* patterns for tm_event_matches; none takes all */
    tm_ids pids, tids;  /* likewise */
    bool stacks;        /* the pass must have TM_NEED_TOTALS too */
    void (*take)(void *context, const struct tm_listed_event *event);
    void *context;
};

extern const struct tm_collector tm_listing_collector;

/* Whether any event matched, whatever its time, process and thread. The pass must have had that collector. */
bool tm_listing_matched(const struct tm_result *result);

struct tm_event_tally {
    struct tm_event_tally_key {
        const char *provider, *name;
        struct tm_thread_id thread;
        uint32_t zero; /* so that the key has no padding */
    } key;
    int64_t count;
};

/* A summary counts the whole trace, so under filters events are counted again. Its state is a table of tm_event_tally.
 */
extern const struct tm_collector tm_tally_collector;
