#include "topics/events/collect.h"

#include "event/catalog.h"
#include "event/clr_dynamic.h"
#include "event/layouts.h"
#include "event/self_describing.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

struct described {
    struct described_key {
        const struct tm_event_type *type;
        uintptr_t version;
    } key;
    struct tm_fields known;
    bool sought;
};

struct state {
    const struct tm_listing *listing;
    bool matched;
    struct tm_table types;
    struct tm_schema_chooser *chooser;
    struct tm_table unlisted; /* types that are taken only for what the chooser learns from them */
    struct tm_text unfolded;  /* the payload of the last dynamic event */
};

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    state->listing = tm_session_settings(session, &tm_listing_collector);
    state->types = tm_table_make(session->pool, sizeof(struct described_key), sizeof(struct described));
    state->chooser = tm_schema_chooser_create(session->pool);
    state->unlisted = tm_table_make(session->pool, sizeof(void *), sizeof(void *));
    state->unfolded.pool = session->pool;
}

/* ETW describes each form as it is. */
static bool has_doubtful_schema(const struct tm_session *session, const struct tm_event_type *type)
{
    return session->stream.header.traits.recorder != TM_RECORDER_ETW && tm_has_two_forms(type->fields);
}

static enum tm_interest interest(struct tm_session *session, void *context, const struct tm_event_type *type)
{
    struct state *state = context;
    const tm_strings *patterns = &state->listing->matches;
    TM_EACH(const char *const, pattern, patterns)
        if (tm_event_matches(type, *pattern))
            return TM_IN_ORDER;
    if (!patterns->count)
        return TM_IN_ORDER;
    if (!has_doubtful_schema(session, type))
        return TM_IGNORE;
    tm_table_index(&state->unlisted, &type);
    return TM_IN_ORDER;
}

static bool admits(const tm_ids *ids, uint32_t id)
{
    TM_EACH(const uint32_t, wanted, ids)
        if (*wanted == id)
            return true;
    return !ids->count;
}

/* collect-linux gives some events no version. It needs .NET 10, which writes only the newest. */
static unsigned version_of(const struct tm_session *session, const struct tm_event *event)
{
    bool is_unstated = !event->version && session->stream.header.traits.recorder == TM_RECORDER_COLLECT_LINUX;
    return is_unstated ? UINT8_MAX : event->version;
}

static struct tm_fields schema_of(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    if (has_doubtful_schema(session, event->type))
        return tm_choose_schema(state->chooser, event);
    if (event->type->fields.count)
        return event->type->fields;
    unsigned version = version_of(session, event);
    struct described_key key = {.type = event->type, .version = version};
    struct described *described = tm_table_put(&state->types, &key);
    if (!described->sought)
        described->known = tm_known_fields(session->pool, event->type, version);
    described->sought = true;
    return described->known;
}

/* The fields of a dynamic event depend on the name inside it. */
static void unfold(struct state *state, const struct tm_event *event, struct tm_listed_event *listed)
{
    struct tm_fields fields = tm_dynamic_event_unfold(event, &state->unfolded);
    if (!fields.count)
        return;
    listed->schema = fields;
    listed->payload = (struct tm_span){.data = (const uint8_t *)state->unfolded.data, .size = state->unfolded.size};
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    const struct tm_listing *listing = state->listing;
    /* Before any filter, so that an event's values do not depend on which others are listed. */
    struct tm_fields schema = schema_of(session, state, event);
    if (tm_table_find(&state->unlisted, &event->type))
        return;
    state->matched = true;
    /* Before the filters, since they are checked against the threads that were seen. */
    struct tm_thread_id thread = tm_thread_of(session, event);
    uint32_t pid = tm_summary_process(&session->summary, tm_summary_thread(&session->summary, thread)->process)->pid;
    if (!tm_session_covers(session, event->time) || !admits(&listing->pids, pid) || !admits(&listing->tids, event->tid))
        return;
    struct tm_site_id site = {0};
    if (listing->stacks && event->stack.index)
        site = tm_place_on(session, thread, event, TM_FROM_NOTHING).site;
    struct tm_activity_ids activity = event->activity ? *event->activity : (struct tm_activity_ids){0};
    struct tm_listed_event listed = {.time = event->time,
                                     .type = event->type,
                                     .schema = schema,
                                     .payload = event->payload,
                                     .activity = activity,
                                     .pid = pid,
                                     .tid = event->tid,
                                     .thread = thread,
                                     .site = site,
                                     .pointer_size = event->pointer_size};
    if (event->type->kind == TM_EVENT_GC_DYNAMIC)
        unfold(context, event, &listed);
    listing->take(listing->context, &listed);
}

const struct tm_collector tm_listing_collector = {
    .shows_events = true,
    .state_size = sizeof(struct state),
    .interest = interest,
    .start = start,
    .take = take,
};

bool tm_listing_matched(const struct tm_result *result)
{
    const struct state *state = tm_result_state(result, &tm_listing_collector);
    return state->matched;
}

static void start_tally(struct tm_session *session, void *context)
{
    struct tm_table *tally = context;
    *tally = tm_table_make(session->pool, sizeof(struct tm_event_tally_key), sizeof(struct tm_event_tally));
}

static enum tm_interest takes_all(struct tm_session *session, void *tally, const struct tm_event_type *type)
{
    return TM_IN_ORDER;
}

static void count_event(struct tm_session *session, void *tally, const struct tm_event *event)
{
    struct tm_event_tally_key key = {
        .provider = event->type->provider, .name = event->type->name, .thread = tm_thread_of(session, event)};
    if (!tm_session_covers(session, event->time))
        return;
    struct tm_event_tally *row = tm_table_put(tally, &key);
    row->count++;
}

const struct tm_collector tm_tally_collector = {
    .shows_events = true,
    .state_size = sizeof(struct tm_table),
    .interest = takes_all,
    .start = start_tally,
    .take = count_event,
};
