/* sharing.h: divides the processors among the threads that were at work in one round. */
#pragma once

#include "profiles/cpu/judge.h"

/* The processor time that a working thread got since the round before, in nanoseconds. */
struct tm_round_shares {
    double moved;           /* one that is not where it was then */
    double native, managed; /* one that is: it ran through the sampler's suspension, or stood still for it */
    double total;           /* of all working threads */
};

struct tm_round_shares tm_share_round(const struct tm_round_log *log, const struct tm_round *round,
                                      const struct tm_judgement *judgement, unsigned processors);
double tm_share_of(const struct tm_round_shares *shares, const struct tm_round_sample *sample);
