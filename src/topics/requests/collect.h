/* collect.h: when each request that counts under a route started and ended. */
#pragma once

#include "model/chosen.h"
#include "normalize/result.h"

struct tm_request_span {
    int64_t start, end;
    struct tm_route_id route;
};
typedef TM_VEC(struct tm_request_span) tm_request_spans;

/* It needs TM_NEED_REQUESTS. Its memory grows with the requests, so the table of routes does without it. */
extern const struct tm_collector tm_request_span_collector;

/* Those of the chosen processes and routes, in the order of their ends. The pass must have had that collector. */
tm_request_spans tm_chosen_request_spans(struct tm_pool *pool, const struct tm_result *result,
                                         const struct tm_chosen *choice);
