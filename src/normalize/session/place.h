/* place.h: the thread, site and request of an event, as the start of a key for the tally. */
#pragma once

#include "normalize/session/open_requests.h"

static inline struct tm_thread_id tm_thread_of(struct tm_session *session, const struct tm_event *event)
{
    return tm_process_table_thread(&session->process_table, event->pid, event->tid);
}

static inline struct tm_process_id tm_process_of(struct tm_session *session, const struct tm_event *event)
{
    return tm_process_table_process(&session->process_table, event->pid);
}

/* `event` may be NULL. */
static inline struct tm_route_id tm_route_on(struct tm_session *session, struct tm_thread_id thread,
                                             const struct tm_event *event, unsigned origin)
{
    return session->request_tracker ? tm_route_for_key(session, thread, event, origin)
                                    : (struct tm_route_id){TM_ROUTE_NONE};
}

/* A key that is returned from a call goes through memory, which costs more than all else here; see tm_tally_add. */
__attribute__((always_inline)) static inline struct tm_tally_key
tm_place_on(struct tm_session *session, struct tm_thread_id thread, const struct tm_event *event, unsigned origin)
{
    struct tm_site_id site = tm_sites_find(&session->sites, tm_summary_thread(&session->summary, thread)->process,
                                           event->stack, event->time);
    return (struct tm_tally_key){.site = site,
                                 .thread = thread,
                                 .route = tm_route_on(session, thread, event, origin),
                                 .origin = (uint16_t)origin};
}

__attribute__((always_inline)) static inline struct tm_tally_key
tm_place_of(struct tm_session *session, const struct tm_event *event, unsigned origin)
{
    return tm_place_on(session, tm_thread_of(session, event), event, origin);
}
