/* result.h: what a pass found. It never changes, so questions can be asked of it in any order. */
#pragma once

#include "event/stream.h"
#include "model/gc_table.h"
#include "model/pass_options.h"
#include "normalize/session/clock_log.h"
#include "normalize/session/rounds.h"
#include "normalize/session/sites.h"
#include "normalize/session/tally.h"

struct tm_result {
    struct tm_pool *pool; /* it lives there, and so may what is made from it */
    struct tm_session_options options;
    int64_t from, to; /* those of the options, as times into the trace; without them, the ends of int64_t */
    struct tm_summary summary;
    const struct tm_stream *stream; /* for its header and its types of event */
    struct tm_sites sites;
    struct tm_tally tally;
    tm_round_logs round_logs;
    const struct tm_clock_log *clock_log; /* NULL unless the trace has threads' clocks */
    tm_strings messages;                  /* of exceptions, by the tally's leaf; with TM_NEED_MESSAGES */
    const struct tm_latency_log *latency; /* with TM_NEED_LATENCY */
    bool names_lock_owners;               /* some wait for a lock says which thread held it */
    bool follows_async_steps;             /* the pass read the async profiler's events */

    tm_collections collections;
    tm_collections crossing_collections; /* those that start outside --from and --to, but pause within them */

    struct tm_session *session; /* only normalize/ can look inside */
};

/* The state in which a collector ended, or NULL if it did not run. */
const void *tm_result_state(const struct tm_result *result, const struct tm_collector *collector);
/* How many events of this kind the trace has, wanted or not. */
uint64_t tm_result_count(const struct tm_result *result, enum tm_event_kind kind);

/* Where the trace does not say, so many that they limit nothing. */
static inline unsigned tm_result_processors(const struct tm_result *result)
{
    return result->summary.processors ? result->summary.processors : UINT16_MAX;
}

static inline bool tm_result_covers(const struct tm_result *result, int64_t time)
{
    return time >= result->from && time <= result->to;
}
