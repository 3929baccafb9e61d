/* occurrences.c: collects what is only counted: throws, and the events that an `event:` profile names. */
#include "event/catalog.h"
#include "event/clr.h"
#include "event/system.h"
#include "normalize/collect/messages.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

struct match {
    const struct tm_event_type *type;
    tm_ids patterns;
};

struct state {
    struct tm_table matches;
    struct tm_messages *messages; /* with TM_NEED_MESSAGES */
};

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    state->matches = tm_table_make(session->pool, sizeof(void *), sizeof(struct match));
    if (session->options.needs & TM_NEED_MESSAGES)
        state->messages = tm_messages_create(session->pool);
}

/* A recording of page faults alone, say, has them as its default profile, which nobody can name beforehand. */
static void plan_sampled_profile(struct tm_session *session, const struct tm_event_type *type)
{
    bool is_sample = type->kind == TM_EVENT_PERF_SAMPLE || type->kind == TM_EVENT_PERF_UNTIMED;
    if (!is_sample || session->summary.sampled_profile)
        return;
    TM_EACH(struct tm_event_type *const, earlier, &session->stream.types)
        if ((*earlier)->kind == TM_EVENT_PERF_CPU)
            return;
    const char *pattern = type->kind == TM_EVENT_PERF_UNTIMED ? type->alias : type->name;
    session->summary.sampled_profile = pattern;
    session->summary.has_untimed_cpu = type->kind == TM_EVENT_PERF_UNTIMED;
    tm_strings patterns = {0}; /* the options' own list may serve other passes */
    TM_EACH(const char *const, given, &session->options.event_profiles)
        TM_PUSH(session->pool, &patterns, *given);
    TM_PUSH(session->pool, &patterns, pattern);
    session->options.event_profiles = patterns;
}

static enum tm_interest interest(struct tm_session *session, void *context, const struct tm_event_type *type)
{
    struct state *state = context;
    plan_sampled_profile(session, type);
    const tm_strings *patterns = &session->options.event_profiles;
    tm_ids matched = {0};
    for (uint32_t i = 0; i < patterns->count; i++)
        if (tm_event_matches(type, patterns->at[i]))
            TM_PUSH(session->pool, &matched, i);
    if (matched.count)
        ((struct match *)tm_table_put(&state->matches, &type))->patterns = matched;
    return matched.count || type->kind == TM_EVENT_EXCEPTION ? TM_IN_ORDER : TM_IGNORE;
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    if (!tm_session_covers(session, event->time))
        return;
    if (event->type->kind == TM_EVENT_EXCEPTION) {
        struct tm_tally_key key = tm_place_of(session, event, TM_FROM_THROWS);
        struct tm_exception exception = tm_exception_of(event);
        key.flags = exception.rethrown ? TM_TALLY_RETHROWN : 0;
        key.leaf = tm_tally_type_leaf(&session->tally, exception.type);
        if (state->messages)
            key.leaf = tm_message_leaf(session, state->messages, key.leaf, exception.message);
        tm_tally_add(&session->tally, key, event->time, 1, 1);
    }
    const struct match *match = tm_table_find(&state->matches, &event->type);
    for (size_t i = 0; match && i < match->patterns.count; i++)
        tm_tally_add(&session->tally, tm_place_of(session, event, TM_FROM_EVENTS + match->patterns.at[i]), event->time,
                     tm_occurrences_of(event), tm_occurrences_of(event));
}

const struct tm_collector tm_occurrence_collector = {
    .needs = TM_NEED_TOTALS,
    .state_size = sizeof(struct state),
    .interest = interest,
    .start = start,
    .take = take,
};
