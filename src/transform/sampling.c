#include "transform/sampling.h"

#include <math.h>

#include "model/cpu_mix.h"

/* The runtime's sampler aims at this interval. `latency` does not count its samples. */
static const double SAMPLER_NANOSECONDS = 1e6;
/* Samples whose mean weight is this close to the period have one weight, but for rounding. */
static const double EVEN_WITHIN = 0.01;

static bool is_estimated(const struct tm_profile *profile)
{
    TM_EACH(const char *const, comment, &profile->comments)
        if (strcmp(*comment, TM_CPU_ESTIMATED) == 0)
            return true;
    return false;
}

/* The number of samples is a Poisson variable. */
static double of_even_samples(double count)
{
    return 1 / fmax(count, 1);
}

/* Weights that differ add their own variance, which is taken to be the square of their mean, as for waiting times. */
static double of_weighted_samples(double count)
{
    double even = of_even_samples(count);
    return even * (2 - even);
}

static double of_counted_samples(const struct tm_profile *profile, const struct tm_sample *sample, size_t column)
{
    double count = fabs((double)sample->values[0]), weight = fabs((double)sample->values[column]);
    if (count == 0) /* measured by a clock */
        return 0;
    bool is_even = column == 0 || fabs(weight - count * (double)profile->period) <= EVEN_WITHIN * weight;
    return is_even && !is_estimated(profile) ? of_even_samples(count) : of_weighted_samples(count);
}

double tm_relative_variance(const struct tm_profile *profile, const struct tm_sample *sample, size_t column)
{
    if (tm_profile_is_untyped(profile))
        return 0;
    if (strcmp(profile->columns[0].type, "samples") == 0)
        return of_counted_samples(profile, sample, column);
    size_t last = profile->column_count - 1;
    if (strcmp(profile->columns[last].type, "latency") == 0)
        return of_weighted_samples(fabs((double)sample->values[last]) / SAMPLER_NANOSECONDS);
    /* One sample for each period of bytes or of time. A count of objects stands to the left of its bytes. */
    for (size_t sampled = column; sampled <= last && profile->period > 1; sampled++)
        if (strcmp(profile->columns[sampled].unit, profile->period_type.unit) == 0)
            return of_even_samples(fabs((double)sample->values[sampled]) / (double)profile->period);
    return 0;
}
