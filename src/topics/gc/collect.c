#include "topics/gc/collect.h"

#include <math.h>

#include "event/clocks.h"
#include "event/clr_dynamic.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

static void take_decision(struct tm_session *session, void *state, const struct tm_event *event)
{
    static const enum tm_heap_basis bases[] = {
        [TM_TUNING_HEAP_COUNT] = TM_HEAP_BASIS_TIME_AND_MEMORY,
        [TM_TUNING_SIZE_ADAPTATION] = TM_HEAP_BASIS_TIME,
        [TM_TUNING_FULL_GC] = TM_HEAP_BASIS_FULL_COLLECTIONS,
    };
    struct tm_heap_tuning tuning;
    if (!tm_session_check(session, event, tm_heap_tuning_parse(event, &tuning)) || tuning.kind == TM_TUNING_NONE)
        return;
    bool is_share = tuning.cost_percent >= 0 && tuning.cost_percent <= 100;
    struct tm_heap_decision decision = {
        .process = tm_process_of(session, event),
        .basis = bases[tuning.kind],
        .number = tuning.number,
        .heaps = tuning.heaps,
        .cost_percent = is_share ? tuning.cost_percent : NAN,
    };
    tm_heap_decisions *decisions = state;
    TM_PUSH(session->pool, decisions, decision);
}

const struct tm_collector tm_heap_decision_collector = {
    .state_size = sizeof(tm_heap_decisions),
    .kinds = TM_KINDS(TM_EVENT_GC_DYNAMIC),
    .take = take_decision,
};

const tm_heap_decisions *tm_heap_decisions_of(const struct tm_result *result)
{
    return tm_result_state(result, &tm_heap_decision_collector);
}

static void take_usage(struct tm_session *session, void *state, const struct tm_event *event)
{
    struct tm_process_usage usage;
    if (!tm_session_check(session, event, tm_process_usage_parse(event, &usage)) || !usage.resident_bytes ||
        !tm_session_covers(session, event->time))
        return;
    struct tm_resident_reading reading = {
        .process = tm_process_of(session, event), .time = event->time, .bytes = usage.resident_bytes};
    tm_resident_readings *readings = state;
    TM_PUSH(session->pool, readings, reading);
}

const struct tm_collector tm_resident_collector = {
    .state_size = sizeof(tm_resident_readings),
    .kinds = TM_KINDS(TM_EVENT_PROCESS_USAGE),
    .take = take_usage,
};

const tm_resident_readings *tm_resident_readings_of(const struct tm_result *result)
{
    return tm_result_state(result, &tm_resident_collector);
}
