/* request_times.h: where the elapsed time of requests went. */
#pragma once

#include "model/route_totals.h"

enum tm_time_kind {
    TM_TIME_RUNNING,
    TM_TIME_AWAIT,
    TM_TIME_BLOCKED,
    TM_TIME_GC,
    TM_TIME_OTHER,
    TM_TIME_RECORDER, /* the request would not have had it without the recording */
    TM_TIME_KINDS,
};

/* In nanoseconds. Each instant of a request is of one kind. */
struct tm_time_split {
    int64_t of[TM_TIME_KINDS];
};

struct tm_request_time {
    struct tm_time_split split;
    enum tm_time_kind kind; /* that took the most time, but never the recorder's */
    const char *method;     /* the innermost own method that had the most of it, as a source name; or NULL */
    int64_t method_time;    /* of that kind, in that method */
};

struct tm_request_times {
    struct tm_time_split *routes;                    /* by route; it covers the requests that the route counts */
    struct tm_request_time slowest[TM_SLOWEST_KEPT]; /* by the `slot` of a request */
    struct tm_time_split *each;                      /* by the index of a request in the latency log's `requests` */
    const bool *is_connection;                       /* by route */
    bool has_samples, has_awaits;                    /* without them, their time is TM_TIME_OTHER */
};
