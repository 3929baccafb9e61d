/* request_starts.c: collects when each request that counts under a route started and ended. */
#include "normalize/session/collector.h"
#include "normalize/session/requests.h"

static void note_end(struct tm_session *session, void *state, const struct tm_open_request *request)
{
    if (request->is_counted)
        TM_PUSH(session->pool, &session->series.request_starts,
                (struct tm_request_start){.time = request->start, .end = request->end, .route = request->route});
}

static void started_over(struct tm_session *session, void *state)
{
    session->series.request_starts.count = 0;
}

static void routed(struct tm_session *session, void *state)
{
    TM_EACH(struct tm_request_start, request, &session->series.request_starts)
        request->route = tm_final_route(session, request->route);
}

static void start(struct tm_session *session, void *state)
{
    tm_requests_observe(
        session, (struct tm_request_observer){.ended = note_end, .started_over = started_over, .routed = routed});
}

/* It takes no events of its own. */
const struct tm_collector tm_request_start_collector = {
    .needs = TM_NEED_INTERVALS,
    .state_size = 1,
    .start = start,
};
