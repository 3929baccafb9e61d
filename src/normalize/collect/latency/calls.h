/* calls.h: counts and times the calls of an open request, and tells which of them a wait belongs to.
 *
 * A span gets its statement and its display name only when it stops, so the time that is charged to a call is held in
 * the call until then. Several layers may report one call, which counts once:
 *
 *   a statement inside a statement, as Npgsql's span inside a command of EF Core   the inner one counts
 *   HTTP inside a call of gRPC                                                     the call of gRPC counts
 *   HttpClient's span inside its own events                                        the events count */
#pragma once

#include "normalize/collect/latency/account.h"

/* `call` has its id, source, name and place. `event` starts it, on the thread of `slice`. */
void tm_calls_begin(struct tm_account *account, struct tm_slice *slice, const struct tm_event *event,
                    struct tm_open_call call);
/* The latest open call with this id, or NULL. */
struct tm_open_call *tm_calls_find(const struct tm_account *account, uint32_t id);
/* The oldest open call from this source, or NULL. */
struct tm_open_call *tm_calls_find_from(const struct tm_account *account, enum tm_call_source source);
/* The serial of the innermost call in which the thread of `slice` logged this event, or 0. HTTP is left to `host`. */
uint32_t tm_calls_around(const struct tm_account *account, const struct tm_slice *slice, const struct tm_event *event);
/* A wait inside the call with this serial has ended. */
void tm_calls_take_wake(struct tm_account *account, uint32_t serial);
/* `call` has its last name, and `event` stops it. This moves the other open calls. */
void tm_calls_end(struct tm_account *account, struct tm_open_call *call, const struct tm_event *event);
/* Call it before tm_account_close. What is still open counts up to the request's end. */
void tm_calls_close(struct tm_account *account, const struct tm_open_request *request);
/* Gives the calls in the session's log their final routes. */
void tm_calls_take_routes(struct tm_session *session);
