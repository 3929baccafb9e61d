/* route_totals.h: the requests that a program served, summed by route. Its size does not grow with their number. */
#pragma once

#include "base/ids.h"
#include "base/vec.h"

#define TM_REQUEST_MARK "[request] "
#define TM_NO_REQUEST "[no request]"

/* The first routes of every table stand for no request of their own, and their counts stay 0. */
enum {
    TM_ROUTE_NONE,     /* what could not be tied to a request */
    TM_ROUTE_LEFT_OUT, /* the requests that --request did not choose, and the spans that turned out to be none */
    TM_FIRST_ROUTE,
};

enum { TM_SLOWEST_KEPT = 100 };

/* Times are in nanoseconds. The figures cover the requests that started between --from and --to and whose start and
 * end are both in the trace. A route may have none of those. */
struct tm_route {
    const char *name; /* such as `GET /orders/{id}`; valid UTF-8, but from a client */
    struct tm_process_id process;
    int64_t count, total, longest;
    int64_t open_at_end; /* requests that are in none of the other figures */
    bool is_http;
    bool is_connection;        /* its requests are WebSockets or carry hub calls, so their length says nothing */
    TM_VEC(int64_t) durations; /* all of them, until there are so many that `histogram` takes over */
    uint32_t *histogram;
};

struct tm_request {
    struct tm_route_id route;
    struct tm_process_id process;
    const char *path; /* or the route's name, if it is not an HTTP request */
    int64_t start, duration;
    bool is_open;  /* at the end of the trace, which then ends its duration */
    int64_t quiet; /* of an open one: the time since its last step, or since its start */
    uint32_t slot; /* below TM_SLOWEST_KEPT, and its own among the slowest: an index for what others keep about it */
};

struct tm_requests {
    TM_VEC(struct tm_route) routes;
    TM_VEC(struct tm_request) slowest;  /* slowest first, once the pass is over */
    int64_t count;                      /* of all routes */
    int64_t open_at_start, open_at_end; /* these are in no route's figures */
    bool is_http;                       /* some are; the others are spans, or an EventSource's pairs of events */
    bool has_templates, has_activity_ids;
    bool is_filtered;         /* by --request */
    const char *other_fields; /* if nothing had the field of --route-by: a list of those that there are; or NULL */
};

static inline struct tm_route *tm_requests_route(const struct tm_requests *requests, struct tm_route_id route)
{
    return &requests->routes.at[route.index];
}

static inline bool tm_route_is_real(struct tm_route_id route)
{
    return route.index >= TM_FIRST_ROUTE;
}

/* A table that has only the routes before TM_FIRST_ROUTE. */
struct tm_requests *tm_requests_create(struct tm_pool *pool);
/* Counts a request under its route, unless it is open. If it is among the slowest so far, this returns a copy of it,
 * which has taken the slot of the one that it displaced. Otherwise it returns NULL. */
const struct tm_request *tm_requests_add(struct tm_pool *pool, struct tm_requests *requests, struct tm_request request);
/* Moves the figures of `from` to `into`, or drops them if that is no real route. `from` is left without a name. */
void tm_requests_merge(struct tm_pool *pool, struct tm_requests *requests, struct tm_route_id from,
                       struct tm_route_id into);
/* Call it after the last request, and before asking for a percentile. */
void tm_requests_sort(struct tm_pool *pool, struct tm_requests *requests);
/* The duration as a histogram keeps it, which is within 1%. */
int64_t tm_rough_duration(int64_t duration);
/* The shortest duration that `percent` of the requests do not exceed. It is exact up to 1,024 requests, and then
 * within 1%. */
int64_t tm_route_percentile(const struct tm_route *route, unsigned percent);
