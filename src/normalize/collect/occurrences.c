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

static enum tm_interest interest(struct tm_session *session, void *context, const struct tm_event_type *type)
{
    struct state *state = context;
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
