/* open_requests.h: the requests that are open at this point of the pass, for the collectors that follow them.
 *
 * The tracker runs with TM_NEED_REQUESTS, and takes each event before the other collectors do. */
#pragma once

#include "model/route_totals.h"
#include "normalize/session/session.h"

/* It holds until its observers have been told of its end. */
struct tm_open_request {
    /* A small number that no other open request has, and that is used again: an index for a collector's own state. */
    uint32_t slot;
    struct tm_process_id process;
    struct tm_thread_id thread; /* on which it started */
    int64_t start;
    const char *path;
    /* The rest is set when it ends. */
    struct tm_route_id route; /* TM_ROUTE_LEFT_OUT if it was not chosen */
    int64_t end;
    bool is_open_at_end;            /* the trace ended before it did */
    bool is_counted;                /* in its route's figures: it is whole, chosen, and between --from and --to */
    const struct tm_request *among; /* its entry among the slowest so far, or NULL */
};

/* Each call may be NULL. A request that is open when the trace ends is ended before any collector's `finish`. */
struct tm_request_observer {
    void *state;
    void (*began)(struct tm_session *session, void *state, const struct tm_open_request *request);
    void (*ended)(struct tm_session *session, void *state, const struct tm_open_request *request);
    /* All have ended, and some routes were merged: each that was kept must now pass through tm_final_route. */
    void (*routed)(struct tm_session *session, void *state);
};

/* Call it from a collector's `start`. */
void tm_requests_observe(struct tm_session *session, struct tm_request_observer observer);
/* The request of the event that is being taken, or NULL. For a sample it is that of its thread. */
const struct tm_open_request *tm_request_of_event(struct tm_session *session, const struct tm_event *event);

/* The route for a key of the tally. It may be a ticket, which only tm_tally_add understands. `event` may be NULL. */
struct tm_route_id tm_route_for_key(struct tm_session *session, struct tm_thread_id thread,
                                    const struct tm_event *event, unsigned origin);
/* Such a route holds while its event is taken. A collector that has a key for longer keeps its route, and releases it
 * when it drops the key. The routes of TM_FROM_PAUSES and TM_FROM_INDUCED_GC are kept from the start, and for good. */
void tm_keep_route(struct tm_session *session, struct tm_route_id route);
void tm_release_route(struct tm_session *session, struct tm_route_id route);
/* What such a route came to, for a key that a collector has kept. Call it from a collector's `finish`. */
struct tm_route_id tm_final_route(const struct tm_session *session, struct tm_route_id route);
