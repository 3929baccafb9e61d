/* pass_options.h: what can be asked of a pass over a trace. Callers fill these in without seeing how it works. */
#pragma once

#include <assert.h>

#include "base/clock.h"
#include "model/gc_table.h"

enum tm_name_style { TM_STYLE_DEFAULT, TM_STYLE_FULL, TM_STYLE_SHORT, TM_STYLE_SOURCE };

/* What the pass must keep. Anything else is only counted. */
enum tm_need {
    TM_NEED_TOTALS = 1 << 0,
    TM_NEED_THREADS = 1 << 1, /* totals by thread */
    TM_NEED_TIMELINE = 1 << 2,
    TM_NEED_COLLECTIONS = 1 << 3,
    TM_NEED_LINES = 1 << 4,
    TM_NEED_EVENTS = 1 << 6,  /* the question is about events, which no profile has and --request does not choose */
    TM_NEED_EXTENTS = 1 << 7, /* when requests and waits for holders happened, which no timeline can say */
    TM_NEED_LIVE = 1 << 8,
    TM_NEED_SNAPSHOTS = 1 << 9,
    TM_NEED_REQUESTS = 1 << 10, /* the table of requests, and totals by route */
    TM_NEED_LOCK_HOLDERS = 1 << 11,
    TM_NEED_MESSAGES = 1 << 12,   /* of exceptions */
    TM_NEED_HELD_WAITS = 1 << 13, /* the totals of TM_FROM_HELD_WAITS; it needs TM_NEED_LOCK_HOLDERS too */
    TM_NEED_LATENCY = 1 << 14,    /* where requests spent their time; it needs TM_NEED_REQUESTS too */
    TM_NEED_PAUSED_CPU = 1 << 15, /* the totals of TM_FROM_PAUSED_CPU_SAMPLES */
    TM_NEED_LIVE_CHECK = 1 << 16, /* whether TM_NEED_LIVE would give a profile; its totals may be far too high */
};

/* For a trace that is still being written. */
struct tm_follower {
    struct tm_session *session;       /* set when that is made, like the next */
    const struct tm_summary *summary; /* so far */
    /* If set, it gets each collection as it ends, in place of the session's table. `allocated` is then unknown. */
    void (*take_collection)(struct tm_follower *follower, const struct tm_collection *row);
};

struct tm_collector;
enum { TM_MOST_ADDED_COLLECTORS = 16 };

struct tm_session_options {
    unsigned needs;
    struct {
        const struct tm_collector *collector;
        const void *settings;
    } collectors[TM_MOST_ADDED_COLLECTORS]; /* see tm_add_collector */
    size_t collector_count;
    struct tm_moment from, to;
    struct tm_follower *follower; /* or NULL */
    struct tm_gc_filter induced;  /* the collections that count for TM_FROM_INDUCED_GC */
    tm_strings event_profiles;    /* the patterns after `event:` */
    bool cuts_requests;           /* latency covers only what lies between `from` and `to` */
    tm_strings request_filters;   /* the globs of --request */
    const char *route_field;      /* the tag or field of --route-by, or NULL */
    bool keeps_paths;             /* in the names of routes, though they may hold secrets */
};

/* Makes the pass run a topic's collector, once however often it is added. `settings` are for that collector to read,
 * and must outlive the pass. NULL leaves them as they are. */
static inline void tm_add_collector(struct tm_session_options *options, const struct tm_collector *collector,
                                    const void *settings)
{
    size_t i = 0;
    while (i < options->collector_count && options->collectors[i].collector != collector)
        i++;
    assert(i < TM_MOST_ADDED_COLLECTORS);
    options->collector_count = TM_MAX(options->collector_count, i + 1);
    options->collectors[i].collector = collector;
    if (settings)
        options->collectors[i].settings = settings;
}

struct tm_naming {
    enum tm_name_style style; /* the namer gives short names, or else full ones: source names are a later step */
    bool lines;               /* frames get their source file and line; the pass must have had TM_NEED_LINES */
    bool addresses;           /* a frame without a name shows its address */
};

/* Parts of names that the user has declared to be waits or work. They overrule the lists. */
struct tm_frame_rules {
    tm_strings waits, work;
};
