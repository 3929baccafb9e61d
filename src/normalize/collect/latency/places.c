#include "normalize/collect/latency/places.h"

#include "normalize/session/place.h"

enum { DEEPEST_PLACE = 200 };

static struct tm_place_id add(struct tm_session *session, struct tm_place_id resumed, struct tm_site_id site,
                              enum tm_place_kind kind)
{
    const struct tm_place *before = tm_latency_place(session->latency, resumed);
    if (before->depth == DEEPEST_PLACE) {
        tm_warn(session->stream.notes, "some awaits nest more than %d deep; latency leaves out the callers below that",
                DEEPEST_PLACE);
        resumed = before->resumed;
    }
    struct tm_place place = {.resumed = resumed,
                             .site = site,
                             .kind = kind,
                             .depth = tm_latency_place(session->latency, resumed)->depth + 1};
    return (struct tm_place_id){tm_table_index(&session->latency->places, &place)};
}

struct tm_place_id tm_place_of_event(struct tm_session *session, struct tm_place_id resumed,
                                     const struct tm_event *event)
{
    if (!event->stack.index)
        return resumed;
    enum tm_place_kind kind = event->type->kind == TM_EVENT_THREAD_SAMPLE ? TM_PLACE_SAMPLE : TM_PLACE_EVENT;
    return add(session, resumed, tm_place_of(session, event, TM_FROM_NOTHING).site, kind);
}

struct tm_place_id tm_place_of_step(struct tm_session *session, const struct tm_event *step)
{
    struct tm_place_id nowhere = {0};
    if (!step->stack.index)
        return nowhere;
    return add(session, nowhere, tm_place_of(session, step, TM_FROM_NOTHING).site, TM_PLACE_AWAITERS);
}

struct tm_stack_handle tm_place_stack(const struct tm_session *session, struct tm_place_id place)
{
    return session->sites.all.at[tm_latency_place(session->latency, place)->site.index].stack;
}

/* The recursion is as deep as the place. */
struct tm_place_id tm_place_under(struct tm_place_id callers, struct tm_session *session, struct tm_place_id id)
{
    if (!id.index)
        return callers;
    struct tm_place place = *tm_latency_place(session->latency, id);
    return add(session, tm_place_under(callers, session, place.resumed), place.site, place.kind);
}
