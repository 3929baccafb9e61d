/* noise.h: how far a weight may differ between runs of the same code. docs/diff.md has the method. */
#pragma once

#include <stddef.h>

/* A weight in one run, and the variance that sampling gives it. */
struct tm_measure {
    double weight, variance;
};

/* The standard errors that a weight must be away, so that chance takes any of `tested` weights there only rarely. */
double tm_sampling_bound(size_t tested);
double tm_mean_weight(const struct tm_measure *runs, size_t count);
/* How far from the baselines' mean the new run may be by chance. `runs` has the baselines, and then the new run. */
double tm_noise_of(const struct tm_measure *runs, size_t baselines, double sampling_bound);
