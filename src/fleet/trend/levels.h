/* levels.h: makes a series of shares ready for the search for steps: takes out its rhythm and its spikes. */
#pragma once

#include "fleet/trend/steps.h"

/* The points of a series by their time of the day or of the week. */
typedef TM_VEC(size_t) tm_phase;
typedef TM_VEC(tm_phase) tm_cycle;
typedef TM_VEC(tm_cycle) tm_cycles;

/* The cycles, of a day and of a week, that points with these starts go through at least twice. Times are in
 * nanoseconds, and each start is a multiple of `every`. */
tm_cycles tm_cycles_of(struct tm_pool *pool, const int64_t *starts, size_t count, int64_t every);

struct tm_leveled {
    struct tm_levels levels;
    struct tm_noise noise; /* what is left after its likely steps and drifts */
};

/* Takes at least 2 * TM_LASTING shares from 0 to 1. A rhythm is taken out only if it explains them better than steps
 * and spikes alone do. */
struct tm_leveled tm_level_shares(struct tm_pool *pool, const double *shares, size_t count, const tm_cycles *cycles);

/* Of the values from `from` up to `to`, which is not included. */
double tm_mean(const double *values, size_t from, size_t to);
/* Sorts `values`, of which there is at least one. */
double tm_median(double *values, size_t count);
