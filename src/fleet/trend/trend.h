/* trend.h: the shares of functions by group over time, and the lasting steps and drifts in them. */
#pragma once

#include "base/text.h"

struct tm_trend_weight {
    uint32_t function;
    int64_t self;
};

struct tm_trend_trace {
    const char *group;
    int64_t start_utc, total; /* neither is negative */
    int64_t focused;          /* the part of the total that is in focus */
    const struct tm_trend_weight *weights;
    size_t weight_count;
    bool is_older_method, is_partial, has_lost_events;
};

struct tm_trend_question {
    TM_VEC(struct tm_trend_trace) traces;
    tm_strings names;     /* by function */
    const char *focus;    /* the name of what is in focus, which alone is followed; or NULL to follow each function */
    bool counts_samples;  /* a weight is a number of samples or events, so it has the noise of a count */
    int64_t every;        /* nanoseconds */
    double least_percent; /* the smallest step that matters, in points */
};

/* An interval in which a group has traces. */
struct tm_trend_point {
    int64_t start_utc;
    double total;
    uint32_t traces, older_traces;
};

struct tm_trend_group {
    const char *name;
    TM_VEC(struct tm_trend_point) points;
};

struct tm_trend_series {
    const struct tm_trend_group *group;
    const char *function;
    const double *shares; /* from 0 to 1, for each point of the group */
    bool has_change;
};

/* A step, or a drift. */
struct tm_trend_change {
    const char *group, *function;
    int64_t since_utc;
    int64_t end_utc;   /* the last interval of a drift; TM_UNKNOWN for a step */
    int64_t until_utc; /* when a later change undid it, or TM_UNKNOWN */
    double before_percent, after_percent;
    double remaining_points; /* the part of the change that has held ever since; 0 if it was undone */
    bool follows_others;     /* most of the change is what all shares did, because another function changed */
    bool method_changed;     /* the two sides were not computed alike */
};

struct tm_trend {
    TM_VEC(struct tm_trend_series)
    series; /* of the focus, or of the functions with a change, in the order of `changes` */
    TM_VEC(struct tm_trend_change) changes; /* largest first, but those that follow others last */
    size_t groups, short_groups;            /* the latter have too few points to show a step */
};

bool tm_is_drift(const struct tm_trend_change *change);
/* `step` or `drift`. */
const char *tm_change_kind(const struct tm_trend_change *change);

/* Sorts the question's traces. */
struct tm_trend tm_find_trend(struct tm_pool *pool, struct tm_trend_question *question);
