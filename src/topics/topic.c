#include "topics/topic.h"

struct tm_profile_options tm_topic_profile(const struct tm_topic *topic, const struct tm_question *question)
{
    struct tm_profile_options options = question->profile;
    if (topic->choose_profile)
        topic->choose_profile(question->details, &options);
    return options;
}

void tm_plan_topic(struct tm_pool *pool, const struct tm_topic *topic, const struct tm_question *question,
                   struct tm_read_options *read)
{
    read->session.needs |= topic->needs;
    for (const struct tm_collector *const *collector = topic->collectors; collector && *collector; collector++)
        tm_add_collector(&read->session, *collector, NULL);
    if (topic->answer_profile) {
        struct tm_profile_options wanted = tm_topic_profile(topic, question);
        tm_plan_profile(pool, &wanted, read);
    }
    if (topic->plan)
        topic->plan(pool, question, read);
}

const void *tm_ask_topic(const struct tm_topic *topic, struct tm_trace *trace, const struct tm_question *question,
                         struct tm_error *error)
{
    if (topic->answer)
        return topic->answer(trace, question, error);
    struct tm_profile_options wanted = tm_topic_profile(topic, question);
    struct tm_profile *profile = tm_trace_profile(trace, &wanted, error);
    if (!profile)
        return NULL;
    tm_warn_of_gaps(trace, profile);
    return topic->answer_profile(trace->pool, profile, question, trace->notes, error);
}
