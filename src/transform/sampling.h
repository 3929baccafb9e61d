/* sampling.h: how far the weight of a stack may be off because it was sampled. */
#pragma once

#include "model/profile.h"

/* The variance of the sample's value in `column`, as a share of that value's square. It is 0 where every event was
 * recorded, and where the profile does not say how it was sampled. */
double tm_relative_variance(const struct tm_profile *profile, const struct tm_sample *sample, size_t column);
