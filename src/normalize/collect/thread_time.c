#include "normalize/collect/thread_time.h"

void tm_charge_thread_time(struct tm_session *session, struct tm_tally_key key, int64_t from, int64_t to)
{
    from = tm_whole_microseconds(TM_MAX(from, session->from));
    to = tm_whole_microseconds(TM_MIN(to, session->to));
    if (!key.site.index)
        key.site = tm_sites_find(&session->sites, tm_summary_thread(&session->summary, key.thread)->process,
                                 (struct tm_stack_handle){0}, from);
    if (to <= from)
        return;
    key.route = tm_route_on(session, key.thread, NULL, TM_FROM_SWITCHES);
    tm_tally_add(&session->tally, key, from, 1, to - from);
}
