#include "topics/diff/collect.h"

#include "event/catalog.h"
#include "normalize/session/collector.h"
#include "normalize/session/open_requests.h"

struct state {
    TM_VEC(int64_t) by_slot; /* of the open requests */
    TM_VEC(int64_t) by_process;
};

static enum tm_interest interest(struct tm_session *session, void *state, const struct tm_event_type *type)
{
    bool is_start = tm_event_matches(type, TM_MEASURED_ITERATIONS "Start") ||
                    tm_event_matches(type, TM_MEASURED_ITERATIONS "/Start");
    return is_start ? TM_IN_ORDER : TM_IGNORE;
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    const struct tm_open_request *iteration = tm_request_of_event(session, event);
    struct tm_cursor in = tm_payload(event);
    int64_t operations = tm_size(tm_read_u64(&in));
    if (!iteration || !tm_session_check(session, event, !in.failed))
        return;
    TM_COVER(session->pool, &state->by_slot, iteration->slot);
    state->by_slot.at[iteration->slot] = operations;
}

static void ended(struct tm_session *session, void *context, const struct tm_open_request *request)
{
    struct state *state = context;
    if (request->slot >= state->by_slot.count)
        return;
    TM_COVER(session->pool, &state->by_process, request->process.index);
    int64_t *sum = &state->by_process.at[request->process.index];
    if (request->is_counted)
        *sum = tm_add(*sum, state->by_slot.at[request->slot]);
    state->by_slot.at[request->slot] = 0;
}

static void start(struct tm_session *session, void *state)
{
    tm_requests_observe(session, (struct tm_request_observer){.state = state, .ended = ended});
}

const struct tm_collector tm_operation_collector = {
    .state_size = sizeof(struct state), .interest = interest, .start = start, .take = take};

int64_t tm_operations_of(const struct tm_result *result, struct tm_process_id process)
{
    const struct state *state = tm_result_state(result, &tm_operation_collector);
    return process.index < state->by_process.count ? state->by_process.at[process.index] : 0;
}
