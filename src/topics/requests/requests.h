/* requests.h: what each route cost, and the slowest single requests.
 *
 * Times are in nanoseconds. A figure is TM_UNKNOWN if the trace lacks its events. */
#pragma once

#include "base/number.h"
#include "model/call_totals.h"
#include "model/request_times.h"
#include "table/report.h"

enum { TM_USUAL_SLOWEST = 10 };

/* The details of a question to tm_requests_topic. Its view says how many routes to list. */
struct tm_request_options {
    uint32_t slowest;
    bool shows_paths;        /* of the slowest, though they may hold secrets; otherwise their routes stand in */
    bool lists_all_calls;    /* as the main table */
    bool is_beside_profiles; /* which already warn of what has no request */
    bool over_time;          /* the pass must have had TM_NEED_TIMELINE and TM_NEED_EXTENTS */
};

enum tm_route_cost {
    TM_COST_CPU,
    TM_COST_AWAIT,
    TM_COST_BLOCKED,
    TM_COST_GC,
    TM_COST_ALLOC,
    TM_COST_EXCEPTIONS,
    TM_COST_RECORDER, /* processor time inside the recorder, which TM_COST_CPU leaves out */
    TM_ROUTE_COSTS,
};

struct tm_route_row {
    struct tm_route_id id;
    const char *route;
    uint32_t pid;
    int64_t count, total, p50, p99, longest;
    bool is_connection; /* its requests last for as long as a client likes, so none of them is slow */
    int64_t costs[TM_ROUTE_COSTS];
    tm_route_calls calls;
};

struct tm_slow_request {
    const char *route, *path;
    uint32_t pid;
    int64_t start, duration;
    bool is_open;  /* when the trace ended, which then ends its duration */
    int64_t quiet; /* of an open one: the time since its last step, or since its start */
    struct tm_time_split times;
    enum tm_time_kind mostly;
    const char *method;  /* the own method that had the most of that kind of time, or NULL */
    int64_t method_time; /* of that kind */
};

/* The answer of tm_requests_topic. */
struct tm_request_table {
    TM_VEC(struct tm_route_row) routes;     /* by total time, largest first; connections come last */
    TM_VEC(struct tm_slow_request) slowest; /* slowest first */
    int64_t count, total;                   /* of all routes */
    int64_t open_at_start, open_at_end;
    bool has_several_processes, lists_all_calls;
    int64_t untied[TM_ROUTE_COSTS];       /* what could not be tied to a request; unknown for kinds of elapsed time */
    int64_t all_costs[TM_ROUTE_COSTS];    /* with that */
    uint32_t shown_routes, shown_slowest; /* how many were asked for */
    const struct tm_routes_over_time *over_time; /* NULL unless it was asked for; see over_time.h */
};

void tm_print_requests(struct tm_report *report, const void *answer);
