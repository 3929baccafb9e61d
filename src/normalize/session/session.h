/* session.h: one pass over a trace. It consumes a stream, puts events in order and hands them to the collectors.
 * Only normalize/ and collectors see it. Others run it through pass.h, and read result.h. */
#pragma once

#include "base/clock.h"
#include "event/stream.h"
#include "model/gc_table.h"
#include "model/pass_options.h"
#include "normalize/naming/code.h"
#include "normalize/session/async_batches.h"
#include "normalize/session/clock_log.h"
#include "normalize/session/order.h"
#include "normalize/session/process_table.h"
#include "normalize/session/rounds.h"
#include "normalize/session/sites.h"
#include "normalize/session/tally.h"

enum { TM_MOST_COLLECTORS = 32 };

struct tm_session {
    struct tm_pool *pool;
    struct tm_session_options options;
    struct tm_stream stream;
    struct tm_summary summary; /* whole after tm_session_finish */
    tm_collections collections;
    tm_collections crossing_collections; /* those that start outside --from and --to, but pause within them */
    struct tm_latency_log *latency;      /* with TM_NEED_LATENCY */
    int64_t from, to;
    struct tm_cache_gap before_order;
    struct tm_order order; /* belongs to the decoder's thread */
    struct tm_cache_gap after_order;
    struct tm_process_table process_table;
    struct tm_code code;
    struct tm_sites sites;
    struct tm_tally tally;
    struct tm_request_tracker *request_tracker; /* with TM_NEED_REQUESTS */
    /* With TM_NEED_REQUESTS, once the trace has declared the async profiler's events. */
    struct tm_async_batches *async_batches;
    struct tm_async_tasks *async_tasks;
    tm_round_logs round_logs;
    struct tm_clock_log *clock_log; /* once the trace has had a thread's clock */
    tm_strings messages;            /* of exceptions, by the tally's leaf; with TM_NEED_MESSAGES */
    bool names_lock_owners;         /* some wait for a lock says which thread held it */
    /* The collectors that run, in the order in which they get an event. */
    const struct tm_collector *collectors[TM_MOST_COLLECTORS];
    void *states[TM_MOST_COLLECTORS];
    size_t collector_count;
    bool begun;
    uint64_t short_payloads;
    struct tm_error first_short_payload;
};

/* How many events of this kind the trace has, wanted or not. */
uint64_t tm_session_count(const struct tm_session *session, enum tm_event_kind kind);

/* Where the trace does not say, so many that they limit nothing. */
static inline unsigned tm_session_processors(const struct tm_session *session)
{
    return session->stream.header.processors ? session->stream.header.processors : UINT16_MAX;
}

static inline bool tm_session_covers(const struct tm_session *session, int64_t time)
{
    return time >= session->from && time <= session->to;
}

struct tm_stretch {
    int64_t start, length;
    bool is_in_span; /* it starts there, or has some length there */
};

/* The part of a wait or another stretch of time that lies between --from and --to, in whole microseconds. */
static inline struct tm_stretch tm_session_cut(const struct tm_session *session, int64_t start, int64_t length)
{
    int64_t from = tm_whole_microseconds(TM_MAX(start, session->from));
    int64_t to = tm_add(tm_whole_microseconds(start), tm_whole_microseconds(TM_MAX(length, 0)));
    if (to > session->to)
        to = tm_whole_microseconds(session->to);
    return (struct tm_stretch){.start = from,
                               .length = to > from ? to - from : 0,
                               .is_in_span = to > from || tm_session_covers(session, start)};
}
