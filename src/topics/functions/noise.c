#include "topics/functions/noise.h"

#include <math.h>

/* The chance that sampling alone takes the total beyond its noise, and again that it takes any function there. */
static const double FALSE_ALARMS = 0.005;
/* A few baselines give only a rough deviation, and Student's bound for three would hide a function that doubled. The
 * deviation holds the sampling error a second time, which makes up for part of that. */
static const double SPREAD_DEVIATIONS = 2.5;

/* Bonferroni's bound. The normal distribution's quantile is found by bisection. */
double tm_sampling_bound(size_t tested)
{
    enum { HALVINGS = 40, BEYOND_ANY_BOUND = 10 };
    double tail = FALSE_ALARMS / fmax((double)tested, 1), low = 0, high = BEYOND_ANY_BOUND;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        if (erfc(middle / M_SQRT2) / 2 > tail)
            low = middle;
        else
            high = middle;
    }
    return high;
}

double tm_mean_weight(const struct tm_measure *runs, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += runs[i].weight;
    return sum / (double)count;
}

double tm_noise_of(const struct tm_measure *runs, size_t baselines, double sampling_bound)
{
    double count = (double)baselines, mean = tm_mean_weight(runs, baselines);
    double sampling_variance = runs[baselines].variance, squares = 0, farthest = 0;
    for (size_t i = 0; i < baselines; i++) {
        double distance = fabs(runs[i].weight - mean);
        sampling_variance += runs[i].variance / (count * count);
        squares += distance * distance;
        farthest = fmax(farthest, distance);
    }
    /* That of one more run from the mean, which is itself uncertain. */
    double deviation = baselines > 1 ? sqrt(squares / (count - 1) * (1 + 1 / count)) : 0;
    return hypot(sampling_bound * sqrt(sampling_variance), fmax(SPREAD_DEVIATIONS * deviation, farthest));
}
