/* steps.h: finds lasting steps in a series of levels, and tells them from noise. docs/batch.md gives the rule.
 *
 * The series is first cut into as many pieces as it can hold. Then the weakest cut is taken away, again and again,
 * until each that is left passes the rule. Take 9 9 9 9 2 2 2 9 9 9: no single cut fits it, because the other edge
 * looks like noise, but with both cuts no noise is left, so both stay. */
#pragma once

#include "base/vec.h"

enum { TM_LASTING = 3 }; /* the points that a level must hold, before and after a step */

/* Shares on a scale where sampling noise is the same everywhere. There are at least 2 * TM_LASTING. */
struct tm_levels {
    const double *at;
    size_t count;
    size_t spikes; /* the points that were set aside, and replaced by the level around them */
    size_t fitted; /* the degrees of freedom that went into a rhythm, which was taken out */
};

double tm_level_of(double share);
double tm_share_at_level(double level);

/* Squared deviations from a level, and their degrees of freedom. */
struct tm_noise {
    double squares, freedom;
};

struct tm_step_rule {
    struct tm_noise others; /* of the same figure in other series */
    double least_variance;  /* such as what sampling alone gives */
    double least_step;      /* as a share */
    double chance;          /* the most that one place in one series may have of passing by noise */
    bool keeps_likeliest;   /* if no step passes, the likeliest is given all the same */
};

/* Points `from` to `at` are at one level, and those from `at` to `to` at another. Neither range includes its end.
 * A drift moves from its first point to its last, and `at` is its middle. */
struct tm_level_change {
    size_t from, at, to;
    double before, after; /* shares */
    bool is_drift;
};

struct tm_steps {
    TM_VEC(struct tm_level_change) changes; /* in the order of time */
    struct tm_noise noise;                  /* what they leave unexplained */
    double *expected;                       /* the share that they give each point, if there is a change */
    size_t terms;                           /* the cuts and slopes that this takes */
    bool is_guess;                          /* the one step is only the likeliest */
};

struct tm_steps tm_find_steps(struct tm_pool *pool, const struct tm_levels *levels, const struct tm_step_rule *rule);
/* The points that a level must hold in this series. */
size_t tm_shortest_level(const struct tm_levels *levels);
/* The variance of a point, from what a fit leaves of the series and from what the rule knows. */
double tm_noise_variance(const struct tm_step_rule *rule, struct tm_noise series);
/* The chance that noise lets a change explain `explained` of the squared deviations. `nearby` is the noise around it.
 */
double tm_chance_by_noise(const struct tm_levels *levels, const struct tm_step_rule *rule, struct tm_noise series,
                          struct tm_noise nearby, double explained);
/* Whether `high` is far enough above `low` to matter. All three are shares. */
bool tm_rise_matters(double low, double high, double least_step);
