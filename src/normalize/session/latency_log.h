/* latency_log.h: the elapsed time of the requests that have ended, before stacks have names. */
#pragma once

#include "base/number.h"
#include "base/table.h"
#include "model/call_totals.h"
#include "model/route_totals.h"

/* Index 0 is nowhere. */
struct tm_place_id {
    uint32_t index;
};

/* What the stack of a place is. */
enum tm_place_kind {
    TM_PLACE_EVENT, /* it ends in the code that logs an event */
    TM_PLACE_SAMPLE,
    TM_PLACE_AWAITERS, /* the methods of a task of runtime async, each of which awaits the next */
};

/* A point in the logical flow of a request: a thread's stack, and where the method that the thread resumed had first
 * awaited. That earlier place has the method's callers. */
struct tm_place {
    struct tm_place_id resumed;
    struct tm_site_id site;
    uint32_t kind;
    uint32_t depth; /* the number of places before it */
};

enum tm_request_state {
    TM_REQUEST_ON_THREAD, /* running or blocked: a sample at its place tells which */
    TM_REQUEST_BLOCKED,
    TM_REQUEST_PAUSED, /* by the collector */
    TM_REQUEST_AWAITING,
    TM_REQUEST_QUEUED,
    TM_REQUEST_UNSEEN,
};

/* It has no padding. */
struct tm_latency_key {
    struct tm_route_id route;
    struct tm_place_id place;
    struct tm_thread_id thread; /* 0 unless totals are by thread */
    uint32_t host;              /* of an outgoing call, in the log's `hosts`; or 0 */
    uint32_t call;              /* the statement or span that it was in, in the log's `call_names`; or 0 */
    uint32_t state;
    uint32_t is_counted; /* in its route's figures */
};

/* When one charge of a request's time happened. */
struct tm_latency_charge {
    int64_t start, length, time;
    uint32_t next;    /* of the same total, or 0 */
    uint32_t request; /* in the log's `requests`, if its total is counted */
};

/* A list in the log's `charges`, where index 0 is none. */
struct tm_charge_list {
    uint32_t first, last;
};

struct tm_latency_total {
    struct tm_latency_key key;
    int64_t count, time;
    struct tm_charge_list charges;
};

typedef TM_VEC(struct tm_latency_total) tm_latency_totals;

struct tm_call_name {
    uint32_t text; /* in the log's `call_names` */
    uint32_t kind; /* an enum tm_callee_kind */
};

/* It has no padding. The row without a place has all calls of that name, and the others those from one place. */
struct tm_call_key {
    struct tm_route_id route;
    struct tm_call_name name;
    struct tm_place_id place;
};

struct tm_call_total {
    struct tm_call_key key;
    struct tm_call_figures figures;
};

struct tm_logged_request {
    struct tm_route_id route;
    int64_t start, duration;
};

/* The calls of one request that have one name. */
struct tm_logged_call {
    uint32_t request;
    struct tm_call_name name;
    int64_t count, time, longest;
};

struct tm_latency_log {
    struct tm_table places, totals, calls;
    struct tm_interner hosts, call_names;
    tm_latency_totals slowest[TM_SLOWEST_KEPT]; /* by the `slot` of a request */
    bool has_samples, has_awaits;
    /* The rest is empty without TM_NEED_EXTENTS. A request that never ends has charges, but adds no count or time. */
    TM_VEC(struct tm_latency_charge) charges;
    TM_VEC(struct tm_logged_request) requests; /* those that their routes count */
    TM_VEC(struct tm_logged_call) request_calls;
};

/* The charges of `part` become those of `total`, so a part can be added only once. */
static inline void tm_latency_add(struct tm_latency_log *log, struct tm_latency_total *total,
                                  const struct tm_latency_total *part)
{
    total->count = tm_add(total->count, part->count);
    total->time = tm_add(total->time, part->time);
    if (!part->charges.first)
        return;
    if (total->charges.first)
        log->charges.at[total->charges.last].next = part->charges.first;
    else
        total->charges.first = part->charges.first;
    total->charges.last = part->charges.last;
}

static inline const struct tm_place *tm_latency_place(const struct tm_latency_log *log, struct tm_place_id place)
{
    return tm_table_row(&log->places, place.index);
}
