/* routes.h: numbers the routes of a pass, up to a limit, and applies --request.
 *
 * Only the whole trace shows whether a plain word in a path is a user's name, and whether a request without an endpoint
 * missed them all or routing was not recorded. So routes that are made from paths get their last names at the end:
 * `GET /users/ann` and its many siblings then become one route, `GET /users/{id}`. The same goes for the
 * display names of spans, and for whether a span outside all requests is one itself. */
#pragma once

#include "base/table.h"
#include "base/text.h"
#include "model/pass_options.h"
#include "model/route_totals.h"

/* For routes that are made from paths, and again for all others, so that odd paths never crowd out a template. */
enum { TM_MOST_ROUTES = 10000 };
#define TM_OTHER_ROUTES "[other routes]"
enum { TM_MOST_FIELD_VALUES = 1000 }; /* of --route-by */
#define TM_OTHER_VALUES "[other]"

enum tm_route_source {
    TM_ROUTE_FROM_NAME,     /* a template, or the name of a pair */
    TM_ROUTE_FROM_SPAN,     /* a display name */
    TM_ROUTE_FROM_PATH,     /* of a request whose endpoint has no template */
    TM_ROUTE_FROM_UNROUTED, /* the path of a request that was not seen to reach an endpoint */
};

/* Why a span or a pair that started outside all requests may still be none. */
enum tm_route_doubt {
    TM_DOUBT_NONE,
    TM_DOUBT_STEP, /* of a request that began before the trace. It is one if its operation is a step elsewhere */
    TM_DOUBT_CALL, /* that the program makes. Calls serve as requests only where there are no others */
};

struct tm_route_table {
    struct tm_pool *pool;
    struct tm_requests *requests;
    tm_strings filters;
    const char *field; /* of --route-by, or NULL */
    bool keeps_paths;
    struct tm_interner keys;  /* a struct route_key, then a name */
    struct tm_interner paths; /* the names that were made from paths, whether --request chose them or not */
    struct tm_interner values, operations, steps; /* the last are the operations that were steps of a request */
    struct tm_interner unmasked_steps;            /* as the trace has them, so that each is masked once */
    struct tm_text key, name;
    TM_VEC(bool) logs_routing;        /* by process */
    TM_VEC(struct tm_route_id) final; /* by route, once the pass is over */
    size_t path_routes, named_routes;
    int64_t overflowed;   /* requests that went to TM_OTHER_ROUTES */
    int64_t other_values; /* requests that went to TM_OTHER_VALUES */
};

/* What is known of a request when it gets its route. */
struct tm_route_request {
    struct tm_process_id process;
    enum tm_route_source source;
    bool has_endpoint;
    const char *name;
    const char *label;     /* the method and the whole path, or else the name as the trace has it */
    const char *operation; /* the name that a span or a pair was started with; NULL for HTTP */
    const char *value;     /* of the field, or NULL */
    enum tm_route_doubt doubt;
};

struct tm_route_table tm_route_table_make(struct tm_pool *pool, struct tm_requests *requests,
                                          const struct tm_session_options *options);
/* Whether --request chooses this route or path. `name` may start with a method, which a filter need not have. */
bool tm_route_table_chooses(const struct tm_route_table *table, const char *name);
/* Call it once for each request. It gives TM_ROUTE_LEFT_OUT if --request cannot choose it. */
struct tm_route_id tm_route_table_find(struct tm_route_table *table, const struct tm_route_request *request);
void tm_route_table_note_step(struct tm_route_table *table, const char *operation);
/* Gives the routes their last names, merges those that then have the same, and fills in `final`. */
void tm_route_table_finish(struct tm_route_table *table);
