/* figures.h: the figures by which traces of any length can be compared. */
#pragma once

#include <stdbool.h>

enum tm_figure_id {
    TM_FIGURE_CPU,
    TM_FIGURE_ALLOCATION,
    TM_FIGURE_PAUSES,
    TM_FIGURE_CONTENTION,
    TM_FIGURE_EXCEPTIONS,
    TM_FIGURES,
};

struct tm_peer_figure {
    const char *profile; /* or TM_GC_PART */
    const char *key;     /* for programs */
    const char *unit;    /* ms, bytes or count */
    const char *words;   /* follow an amount, as in "12 ms of CPU time" */
    double least_excess; /* per second; less than this above its peers is not worth a look */
    bool may_be_absent;  /* a program that has none of it leaves no profile */
};

extern const struct tm_peer_figure tm_peer_figures[TM_FIGURES];

/* NULL if the profile gives no figure. */
const struct tm_peer_figure *tm_figure_of_profile(const char *profile);

/* A weight in milliseconds if it is a time, and otherwise as it was. */
struct tm_amount {
    double value;
    const char *unit;
};

/* `unit` is as in pprof. */
struct tm_amount tm_amount_of(double weight, const char *unit);
