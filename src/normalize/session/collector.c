#include "normalize/session/collector.h"

bool tm_session_check(struct tm_session *session, const struct tm_event *event, bool parsed)
{
    if (!parsed && !session->short_payloads++)
        tm_error_set(&session->first_short_payload, TM_ERROR_DAMAGED, event->payload_offset, "%s", event->type->name);
    return parsed;
}

void *tm_session_state(const struct tm_session *session, const struct tm_collector *collector)
{
    for (size_t i = 0; i < session->collector_count; i++)
        if (session->collectors[i] == collector)
            return session->states[i];
    return NULL;
}

const void *tm_session_settings(const struct tm_session *session, const struct tm_collector *collector)
{
    for (size_t i = 0; i < session->options.collector_count; i++)
        if (session->options.collectors[i].collector == collector)
            return session->options.collectors[i].settings;
    return NULL;
}
