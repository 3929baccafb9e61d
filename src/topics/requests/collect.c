#include "topics/requests/collect.h"

#include "normalize/session/collector.h"
#include "normalize/session/open_requests.h"

static void ended(struct tm_session *session, void *state, const struct tm_open_request *request)
{
    tm_request_spans *spans = state;
    if (request->is_counted)
        TM_PUSH(session->pool, spans,
                (struct tm_request_span){.start = request->start, .end = request->end, .route = request->route});
}

static void routed(struct tm_session *session, void *state)
{
    tm_request_spans *spans = state;
    TM_EACH(struct tm_request_span, span, spans)
        span->route = tm_final_route(session, span->route);
}

static void start(struct tm_session *session, void *state)
{
    tm_requests_observe(session, (struct tm_request_observer){.state = state, .ended = ended, .routed = routed});
}

const struct tm_collector tm_request_span_collector = {.state_size = sizeof(tm_request_spans), .start = start};

tm_request_spans tm_chosen_request_spans(struct tm_pool *pool, const struct tm_result *result,
                                         const struct tm_chosen *choice)
{
    const tm_request_spans *all = tm_result_state(result, &tm_request_span_collector);
    tm_request_spans chosen = {0};
    TM_EACH(const struct tm_request_span, span, all) {
        const struct tm_route *route = tm_requests_route(result->summary.requests, span->route);
        if (route->count && tm_process_is_chosen(choice, tm_summary_process(&result->summary, route->process)->same_as))
            TM_PUSH(pool, &chosen, *span);
    }
    return chosen;
}
