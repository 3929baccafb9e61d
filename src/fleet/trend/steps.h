/* steps.h: finds lasting steps in a series of shares, and tells them from noise. docs/trend.md gives the rule. */
#pragma once

#include "base/vec.h"

enum { TM_LASTING = 3 }; /* the points that a level must hold, before and after a step */

/* Squared deviations from a level, and their degrees of freedom. */
struct tm_noise {
    double squares, freedom;
};

struct tm_step_rule {
    struct tm_noise others; /* of the same figure in other series */
    double least_variance;  /* such as what sampling alone gives */
    double least_step;      /* as a share */
    double chance;          /* the most that one place in one series may have of passing by noise */
};

/* Points `from` to `at` are at one level, and those from `at` to `to` at another. Neither range includes its end. */
struct tm_level_change {
    size_t from, at, to;
    double before, after; /* shares */
};
typedef TM_VEC(struct tm_level_change) tm_level_changes;

/* Sorts `values`, of which there is at least one. */
double tm_median(double *values, size_t count);

/* The functions below need at least 2 * TM_LASTING points. */

/* Shares from 0 to 1 as levels: on a scale where sampling noise is the same everywhere, and without lone spikes. */
double *tm_levels_of(struct tm_pool *pool, const double *shares, size_t count);
/* The noise that is left after the likeliest step. */
struct tm_noise tm_noise_of(const double *levels, size_t count);
void tm_find_steps(struct tm_pool *pool, const double *levels, size_t count, const struct tm_step_rule *rule,
                   tm_level_changes *found);
