/* finding.h: something in a trace that is worth a reader's attention, with its figure and the next step. */
#pragma once

#include "base/vec.h"

enum tm_finding_kind {
    TM_FINDING_HOT_CODE,
    TM_FINDING_ALLOCATION,
    TM_FINDING_COMPILATION,
    TM_FINDING_GC_PAUSES,
    TM_FINDING_HEAP_GROWTH,
    TM_FINDING_NATIVE_GROWTH,
    TM_FINDING_CONTENTION,
    TM_FINDING_STARVATION,
    TM_FINDING_EXCEPTIONS,
    TM_FINDING_SLOW_REQUEST,
    TM_FINDING_REPEATED_CALL,
    TM_FINDING_SLOW_CALL,
    TM_FINDING_START_UP,
    TM_FINDING_RECORDER_COST,
    TM_FINDING_KINDS,
};

/* The view that shows a finding. What does not apply is NULL or 0. */
struct tm_finding_place {
    const char *profile, *route, *function;
    int64_t from, to; /* nanoseconds from the start of the trace */
};

/* Its texts are plain, and whoever shows them must escape them. They get pasted into tickets, so they hold no request's
 * path, no literal of a statement and no exception's message. */
struct tm_finding {
    enum tm_finding_kind kind;
    int64_t time;        /* nanoseconds at stake, summed over threads or requests; or 0 */
    int64_t bytes;       /* memory at stake, or 0 */
    const char *message; /* whole sentences, with the figure and the user's own method */
    const char *advice;  /* one sentence on what to do */
    const char *command; /* shows more, and is ready to run; or NULL */
    struct tm_finding_place place;
};

typedef TM_VEC(struct tm_finding) tm_findings;

/* A fixed word, for scripts. */
const char *tm_finding_kind_name(enum tm_finding_kind kind);
/* Whether the kind says that something is wrong. The others may describe a healthy program. */
bool tm_finding_is_alarm(enum tm_finding_kind kind);
/* Its time or its memory, whichever weighs more, as nanoseconds. It serves only to rank findings. */
double tm_finding_stake(const struct tm_finding *finding);
