/* collector.h: turns some kinds of event into part of the model. Those that profiles are made from
 * have a row in collectors.c. A topic's own come with the options of the pass, and get each event after those. */
#pragma once

#include "normalize/session/session.h"

enum tm_interest {
    TM_IGNORE,
    TM_IN_ORDER,
    TM_AT_ONCE, /* in file order */
};

struct tm_collector {
    unsigned needs;                  /* in collectors.c: it runs if any of these is asked for; with 0, always */
    size_t state_size;               /* zeroed at the start, and kept in the result */
    const enum tm_event_kind *kinds; /* taken in order; ends with TM_EVENT_OTHER. May be NULL */
    /* `take` may run beside the decoder, so of the stream it may only read the header and stacks, and write notes. If
     * it needs more for some kinds of event, list them here; a trace that has one is read on one thread. May be NULL.
     */
    const enum tm_event_kind *kinds_using_stream;
    bool takes_async_steps; /* see async_batches.h */
    bool shows_events;      /* a topic's collector that needs the name and the activity ids of every event */
    /* All but `take` may be NULL. `interest` is asked about the types that are not among `kinds`. */
    enum tm_interest (*interest)(struct tm_session *session, void *state, const struct tm_event_type *type);
    void (*start)(struct tm_session *session, void *state);
    void (*take)(struct tm_session *session, void *state, const struct tm_event *event);
    void (*finish)(struct tm_session *session, void *state);
    void (*tick)(struct tm_session *session, void *state, bool idle); /* see tm_session_tick */
};

#define TM_KINDS(...) ((const enum tm_event_kind[]){__VA_ARGS__, TM_EVENT_OTHER})

/* The state of a collector, or NULL if it does not run. */
void *tm_session_state(const struct tm_session *session, const struct tm_collector *collector);
/* What was given with it to tm_add_collector, or NULL. */
const void *tm_session_settings(const struct tm_session *session, const struct tm_collector *collector);
/* Passes `parsed` through. If it is false, the event is counted for one warning about short payloads. */
bool tm_session_check(struct tm_session *session, const struct tm_event *event, bool parsed);
