/* latency_log.h: the elapsed time of the requests that have ended, before stacks have names. */
#pragma once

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

struct tm_latency_total {
    struct tm_latency_key key;
    int64_t count, time;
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

struct tm_latency_log {
    struct tm_table places, totals, calls;
    struct tm_interner hosts, call_names;
    tm_latency_totals slowest[TM_SLOWEST_KEPT]; /* by the `slot` of a request */
    bool has_samples, has_awaits;
};

static inline const struct tm_place *tm_latency_place(const struct tm_latency_log *log, struct tm_place_id place)
{
    return tm_table_row(&log->places, place.index);
}
