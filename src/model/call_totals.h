/* call_totals.h: what requests called: statements, other services, and child spans. */
#pragma once

#include "base/vec.h"

#define TM_OTHER_CALLS "[other calls]"

/* As for a route, since a request that waits for such a call is slow for that reason alone. */
enum { TM_SLOW_CALL_NS = 50000000 };

enum tm_callee_kind { TM_CALLEE_SPAN, TM_CALLEE_STATEMENT, TM_CALLEE_HTTP, TM_CALLEE_RPC, TM_CALLEE_KINDS };

/* Times are in nanoseconds. Calls may overlap and nest, so their sum may exceed the time of their requests. */
struct tm_call_figures {
    int64_t count, time, longest;
    int64_t own_time;              /* without the calls inside them */
    int64_t slow_count, slow_time; /* of those whose own time was TM_SLOW_CALL_NS or more */
    int64_t requests;              /* that made such a call */
};

/* The calls of one route that have one name. */
struct tm_route_call {
    const char *name; /* it holds no literal */
    enum tm_callee_kind kind;
    const char *method; /* the user's own, whose calls took the most time, as a source name; or NULL */
    struct tm_call_figures figures;
};

typedef TM_VEC(struct tm_route_call) tm_route_calls; /* by time, largest first */

void tm_add_call_figures(struct tm_call_figures *sum, struct tm_call_figures part);
