#include "topics/recorder/collect.h"

#include "event/clocks.h"
#include "normalize/session/collector.h"

struct state {
    bool has_reading;
    int64_t first, last;
};

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    struct tm_process_usage usage;
    if (!tm_session_check(session, event, tm_process_usage_parse(event, &usage)) ||
        !tm_session_covers(session, event->time))
        return;
    if (!state->has_reading)
        *state = (struct state){.has_reading = true, .first = usage.recorder_cpu};
    state->last = TM_MAX(state->last, usage.recorder_cpu);
}

const struct tm_collector tm_recorder_usage_collector = {
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_PROCESS_USAGE),
    .take = take,
};

int64_t tm_recorder_cpu_of(const struct tm_result *result)
{
    const struct state *state = tm_result_state(result, &tm_recorder_usage_collector);
    return state->last - state->first;
}
