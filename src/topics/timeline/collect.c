#include "topics/timeline/collect.h"

#include <math.h>

#include "event/counters.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

/* A metric's tags may come from clients, so there can be any number of them. */
enum { MOST_COUNTERS = 256 };

struct state {
    tm_counters counters;
    struct tm_field_decoder *decoder;
    struct tm_interner keys; /* the id of a process and a name is the counter's index plus one */
    struct tm_text key;
};

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    state->decoder = tm_field_decoder_create(session->pool);
    state->keys = tm_interner_make(session->pool);
    state->key.pool = session->pool;
}

static enum tm_interest interest(struct tm_session *session, void *state, const struct tm_event_type *type)
{
    return tm_is_counter_type(type) ? TM_IN_ORDER : TM_IGNORE;
}

/* NULL if there is no room for a new one. */
static struct tm_counter *find_counter(struct tm_session *session, struct state *state, struct tm_process_id process,
                                       const struct tm_counter_reading *reading)
{
    state->key.size = 0;
    tm_put_bytes(&state->key, &process, sizeof process);
    tm_put(&state->key, reading->name);
    if (*reading->tags)
        tm_putf(&state->key, "[%s]", reading->tags);
    uint32_t id = tm_interner_find(&state->keys, state->key.data, state->key.size);
    if (id != TM_ABSENT)
        return &state->counters.at[id - 1];
    if (state->counters.count == MOST_COUNTERS)
        return NULL;
    id = tm_intern(&state->keys, state->key.data, state->key.size);
    TM_PUSH(session->pool, &state->counters,
            (struct tm_counter){.name = tm_interned(&state->keys, id) + sizeof process,
                                .process = process,
                                .is_increment = isfinite(reading->increment)});
    return &state->counters.at[id - 1];
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    struct tm_counter_reading reading;
    if (!tm_session_covers(session, event->time) || !tm_counter_parse(state->decoder, event, &reading))
        return;
    struct tm_counter *counter = find_counter(session, state, tm_process_of(session, event), &reading);
    if (!counter) {
        tm_warn(session->stream.notes,
                "only the first %d counters are kept; `tracemill events --match` prints the readings of all",
                MOST_COUNTERS);
        return;
    }
    double value = counter->is_increment ? reading.increment : reading.value;
    if (isfinite(value))
        TM_PUSH(session->pool, &counter->points, (struct tm_counter_point){.time = event->time, .value = value});
}

const struct tm_collector tm_counter_collector = {
    .state_size = sizeof(struct state),
    .interest = interest,
    .start = start,
    .take = take,
};

const tm_counters *tm_counters_of(const struct tm_result *result)
{
    const struct state *state = tm_result_state(result, &tm_counter_collector);
    return &state->counters;
}
