/* request_tracker.h: the side of open_requests.h that the collector of requests drives. */
#pragma once

#include "event/activity.h"
#include "event/request_events.h"
#include "normalize/session/open_requests.h"
#include "normalize/session/routes.h"

/* It outlives its request, and then resolves to NULL. */
struct tm_request_ref {
    struct tm_tracked_request *request;
    uint64_t serial;
};

/* What is known of a request at its start. The strings are copied. */
struct tm_request_opening {
    struct tm_activity_key key;
    uint64_t kind;        /* equal for the starts and stops that can be a pair */
    uint64_t operation;   /* equal for those that were started under one name */
    const char *provider; /* not copied */
    const char *method;   /* NULL unless it is an HTTP request, which may get a template later */
    const char *path;     /* or the display name of a span, or the name of a pair */
    const char *name;     /* that a span was started with; NULL if it is no span */
    const char *value;    /* of the field of --route-by, or NULL */
    enum tm_span_role span_role;
    enum tm_route_doubt doubt;
    bool has_span_id, is_root_span; /* with an id, its `kind` is its alone */
    bool is_key_on_events;          /* other events carry its key as their activity id */
    bool covers_process;            /* every thread of its process works for it, as for an iteration of a benchmark */
};

enum tm_value_source { TM_VALUE_NONE, TM_VALUE_OF_A_STEP, TM_VALUE_OF_ITS_OWN };

struct tm_tracked_request {
    struct tm_open_request open;
    uint64_t serial; /* 0 once it has ended */
    struct tm_activity_key key;
    uint64_t kind, operation;
    const char *provider;
    bool is_key_on_events, is_http, has_endpoint, has_route;
    bool outlasts_activity; /* the stop of a span inside it has ended its activity, so later events lack its key */
    bool has_span;          /* it is one, or ASP.NET Core's span for it was seen */
    bool is_connection;     /* it is a WebSocket, or carries hub calls */
    bool offers_upgrade;
    enum tm_span_role span_role;
    enum tm_route_doubt doubt;
    enum tm_value_source value_source;
    int64_t last_step; /* the time at which a step of it last began or ended; at first its start */
    struct tm_request_ref outer;
    uint32_t unfinished_tasks; /* of runtime async, that were created for it */
    struct tm_route_id ticket;
    struct tm_text label; /* the method and the path, or the name */
    size_t path_at;
    struct tm_text template;
    struct tm_text name, value; /* as in the opening, or empty */
    /* Its lists, newest first, of those in its bucket and of those of its kind. */
    struct tm_request_link {
        struct tm_tracked_request *newer, *older;
    } links[2];
};

/* `request` may be NULL. */
static inline struct tm_request_ref tm_request_refer(struct tm_tracked_request *request)
{
    return (struct tm_request_ref){.request = request, .serial = request ? request->serial : 0};
}

static inline struct tm_tracked_request *tm_request_resolve(struct tm_request_ref ref)
{
    return ref.request && ref.request->serial == ref.serial ? ref.request : NULL;
}

struct tm_request_tracker *tm_request_tracker_of(struct tm_session *session);
struct tm_route_table *tm_tracker_routes(struct tm_request_tracker *tracker);

/* The innermost open request that this activity id belongs to, or NULL. Of several with one id it is `likely` if that
 * is among them, and otherwise the latest. */
struct tm_tracked_request *tm_tracker_find(struct tm_request_tracker *tracker, struct tm_process_id process,
                                           const uint8_t *id, struct tm_tracked_request *likely);
/* The open request that a stop on this thread ends, or NULL. `is_guess` says that others fitted as well. */
struct tm_tracked_request *tm_tracker_pair(struct tm_request_tracker *tracker, struct tm_thread_id thread,
                                           struct tm_activity_key key, uint64_t kind, bool *is_guess);
/* The open span whose id gave this `kind`, or NULL. */
struct tm_tracked_request *tm_tracker_find_span(const struct tm_request_tracker *tracker, uint64_t kind);
struct tm_tracked_request *tm_tracker_current(const struct tm_request_tracker *tracker, struct tm_thread_id thread);
/* With `last`, the thread works for the request only during that event. `request` may be NULL. */
void tm_tracker_enter(struct tm_request_tracker *tracker, struct tm_thread_id thread,
                      struct tm_tracked_request *request, const struct tm_event *last);
/* The same, and after `last` the thread works for `next`, which may be NULL. */
void tm_tracker_leave_for(struct tm_request_tracker *tracker, struct tm_thread_id thread,
                          struct tm_tracked_request *request, const struct tm_event *last,
                          struct tm_tracked_request *next);

/* The thread enters the new request, and returns to its present one if it also ends the new one. */
void tm_tracker_begin(struct tm_request_tracker *tracker, struct tm_thread_id thread, int64_t time,
                      const struct tm_request_opening *start);
/* Gives a span the display name that it has at its end. */
void tm_tracker_rename(struct tm_tracked_request *request, const char *name);
/* Its own value wins over those of its steps, and steps that disagree give it `[several]`. `value` may be NULL. */
void tm_tracker_give_value(struct tm_tracked_request *request, const char *value, enum tm_value_source source);
/* Fixes its route, from its template if it has one by now. Later calls do nothing. */
void tm_tracker_assign_route(struct tm_request_tracker *tracker, struct tm_tracked_request *request);
void tm_tracker_end(struct tm_request_tracker *tracker, struct tm_tracked_request *request, struct tm_thread_id thread,
                    int64_t time);
/* With `trusts_offers`, the open requests that offered an upgrade are connections. */
void tm_tracker_finish(struct tm_request_tracker *tracker, bool trusts_offers);
