/* lock_log.h: the starts and stops of waits for locks, and the samples between them, kept until the pass has ended.
 * Only then is it known which threads the waits name as owners. A long log goes to a temporary file. */
#pragma once

#include "io/spool.h"
#include "normalize/session/session.h"

enum tm_lock_event_kind { TM_LOCK_WAIT_START, TM_LOCK_WAIT_STOP, TM_LOCK_SAMPLE };

struct tm_lock_event {
    int64_t time;
    union {
        uint64_t lock;    /* of a start; 0 if unknown */
        int64_t duration; /* of a stop */
    };
    struct tm_tally_key place; /* a stop has only the thread */
    uint32_t tid;
    uint32_t owner; /* of a start, as the runtime wrote it; see lock_owners.h */
    enum tm_lock_event_kind kind;
};

/* Start with zeros. */
struct tm_lock_log {
    TM_VEC(struct tm_lock_event) recent; /* those that are not in the spool */
    struct tm_spool spool;
    bool cannot_spool;
    TM_VEC(struct tm_lock_log_thread) threads;
    tm_ids open_waits; /* by process */
    uint64_t changes;  /* the number of starts and stops */
};

/* Takes, in order, the starts and stops of contention and any kind of sample. */
void tm_lock_log_add(struct tm_session *session, struct tm_lock_log *log, const struct tm_event *event);
/* Calls `take` for each event in order, once. Every stop has its start. A route holds during the call. */
void tm_lock_log_replay(struct tm_session *session, struct tm_lock_log *log,
                        void (*take)(struct tm_session *, void *state, const struct tm_lock_event *), void *state);
