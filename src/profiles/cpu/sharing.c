#include "profiles/cpu/sharing.h"

#include <math.h>

/* The part of a processor that each of these threads gets from a fair scheduler. */
static double fair_part(unsigned processors, unsigned threads)
{
    return threads > processors ? (double)processors / threads : 1;
}

double tm_share_of(const struct tm_round_shares *shares, const struct tm_round_sample *sample)
{
    if (!sample->same_stack || sample->managed != sample->was_managed)
        return shares->moved;
    return sample->managed ? shares->managed : shares->native;
}

struct tm_round_shares tm_share_round(const struct tm_round_log *log, const struct tm_round *round,
                                      const struct tm_judgement *judgement, unsigned processors)
{
    unsigned workers = 0, managed = 0;
    TM_EACH_ROUND_SAMPLE(sample, log, round) {
        bool works = tm_site_works(judgement, sample->site);
        workers += works;
        managed += works && sample->managed;
    }
    if (!workers)
        return (struct tm_round_shares){0};

    /* While the sampler suspends, one managed thread is still running: the one that it is waiting for. */
    double part = fair_part(processors, workers);
    double part_in_suspension = fair_part(processors, workers - managed + (managed > 0));
    double while_free = (double)round->free * part;
    struct tm_round_shares shares = {
        .moved = (double)tm_round_unpaused(round) * part,
        .native = while_free + (double)(round->suspending + round->suspended) * part_in_suspension,
        .managed = while_free + (double)round->suspending * part_in_suspension / fmax(managed, 1),
    };
    TM_EACH_ROUND_SAMPLE(sample, log, round)
        if (tm_site_works(judgement, sample->site))
            shares.total += tm_share_of(&shares, sample);
    return shares;
}
