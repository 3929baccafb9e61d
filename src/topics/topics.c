/* topics.c: the table of topics. */
#include "topics/topic.h"

const struct tm_topic *const tm_topics[] = {
    &tm_events_topic, &tm_info_topic, &tm_jit_topic, &tm_requests_topic, &tm_threads_topic, &tm_timeline_topic, NULL,
};

void tm_plan_topic(struct tm_pool *pool, const struct tm_topic *topic, const struct tm_question *question,
                   struct tm_read_options *read)
{
    read->session.needs |= topic->needs;
    for (const struct tm_collector *const *collector = topic->collectors; collector && *collector; collector++)
        tm_add_collector(&read->session, *collector, NULL);
    if (topic->plan)
        topic->plan(pool, question, read);
}
