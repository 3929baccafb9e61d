/* summary.h: what was recorded, what every topic finds in it, and what it cannot tell. */
#pragma once

#include "model/finding.h"
#include "model/summary.h"
#include "table/report.h"

/* The details of a question to tm_summary_topic, which may be left out. */
struct tm_summary_question {
    /* The words of the user's options that `command` must be given to show the same part of the trace, as pairs of
     * an option and its value. */
    tm_strings (*options_for)(void *context, const char *command);
    void *context;
};

/* A subject that the recording is silent on. */
struct tm_blind_spot {
    const char *subject; /* completes "cannot tell" */
    const char *command; /* records it */
};

typedef TM_VEC(struct tm_blind_spot) tm_blind_spots;

/* The function or type with the most of a profile. */
struct tm_heaviest {
    const char *profile, *name; /* NULL if there is none */
    double percent;
    const char *command; /* or NULL */
};

/* The answer of tm_summary_topic. It has no command line and no request's path, since it gets passed on. */
struct tm_digest {
    const char *title;
    const struct tm_summary *summary; /* NULL for a stored profile */
    int64_t duration;                 /* of the chosen part, in nanoseconds; or TM_UNKNOWN */
    bool is_filtered;
    size_t processes;                 /* that were chosen */
    const struct tm_process *process; /* the busiest of them, or NULL */
    tm_strings profiles;
    size_t collections;
    int64_t requests;
    const char *loss;            /* says what data is missing, or NULL */
    tm_findings findings;        /* ranked */
    struct tm_heaviest heaviest; /* only where nothing was found */
    tm_blind_spots blind_spots;
};

/* Alarms come first, and then what has the most at stake. Of each kind, only the first is kept. */
tm_findings tm_rank_findings(struct tm_pool *pool, const tm_findings *found);

/* As text it has at most 40 lines. */
void tm_print_summary(struct tm_report *report, const void *answer);
