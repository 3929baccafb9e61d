/* allocations.c: collects the three kinds of allocation event apart, so that a profile can choose one. */
#include "event/clr.h"
#include "normalize/collector.h"
#include "normalize/place.h"

static void take_types(struct tm_session *session, const struct tm_event *event)
{
    size_t count;
    struct tm_cursor in = tm_types_open(event, &count);
    uint32_t process = tm_process_of(session, event);
    for (struct tm_type type; count && tm_session_check(session, event, tm_type_next(&in, &type)); count--)
        tm_tally_name_type(&session->tally, tm_tally_type_id_leaf(&session->tally, process, type.id), type.name);
}

static void take(struct tm_session *session, void *state, const struct tm_event *event)
{
    enum tm_event_kind kind = event->type->kind;
    if (kind == TM_EVENT_TYPES) {
        take_types(session, event);
        return;
    }
    struct tm_allocation allocation;
    if (!tm_session_covers(session, event->time) ||
        !tm_session_check(session, event, tm_allocation_parse(event, &allocation)))
        return;
    struct tm_tally *tally = &session->tally;
    struct tm_tally_key key = tm_place_of(session, event,
                                          kind == TM_EVENT_ALLOCATION_TICK     ? TM_FROM_TICKS
                                          : kind == TM_EVENT_ALLOCATION_RANDOM ? TM_FROM_RANDOM_SAMPLES
                                                                               : TM_FROM_OBJECT_SAMPLES);
    key.leaf = allocation.type_name.size
                   ? tm_tally_type_leaf(tally, allocation.type_name)
                   : tm_tally_type_id_leaf(tally, tm_process_of(session, event), allocation.type_id);
    key.flags = allocation.large ? TM_TALLY_LARGE : 0;
    tm_tally_add(tally, key, event->time, allocation.objects, allocation.bytes);
}

const struct tm_collector tm_allocation_collector = {
    .needs = TM_NEED_TOTALS,
    .kinds =
        TM_KINDS(TM_EVENT_ALLOCATION_TICK, TM_EVENT_ALLOCATION_RANDOM, TM_EVENT_ALLOCATION_OBJECTS, TM_EVENT_TYPES),
    .take = take,
};
