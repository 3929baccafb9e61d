/* over_time.h: what the figures of a table of routes are made of, so that a viewer can add them up for any span. */
#pragma once

#include "profiles/trace.h"
#include "topics/requests/requests.h"

/* A request that its route counts. It counts for a span in which it starts, with all of its time. */
struct tm_counted_request {
    uint32_t route; /* an index in the table's routes */
    int64_t start, duration;
    int64_t await, blocked, gc;
};

/* The calls of one request that have one name. */
struct tm_request_calls {
    uint32_t route, call; /* the second is an index in the route's calls */
    int64_t request_start;
    int64_t count, time, longest;
};

struct tm_routes_over_time {
    TM_VEC(struct tm_counted_request) requests;
    TM_VEC(struct tm_request_calls) calls;
    /* For the costs that are parts of a profile, or else NULL: its samples by route alone, with their timelines. */
    const struct tm_profile *costs[TM_ROUTE_COSTS];
};

/* Keeps `profile`, and reshapes it. */
void tm_keep_cost_over_time(struct tm_routes_over_time *over_time, enum tm_route_cost cost, struct tm_profile *profile);
/* Call it when the table has its routes in their order. */
void tm_list_counted_requests(struct tm_routes_over_time *over_time, const struct tm_trace *trace,
                              const struct tm_request_times *times, const struct tm_request_table *table);
