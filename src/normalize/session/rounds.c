#include "normalize/session/rounds.h"

/* Together about 3 MB: all of some 20 seconds of a service. */
enum { MOST_ROUNDS = 1 << 14, MOST_SAMPLES = 1 << 18 };

static void drop_every_other_round(struct tm_round_log *log)
{
    size_t rounds = 0, samples = 0;
    for (size_t i = 0; i < log->rounds.count; i += 2) {
        struct tm_round round = log->rounds.at[i];
        memmove(log->samples.at + samples, log->samples.at + round.first_sample,
                round.sample_count * sizeof *log->samples.at);
        round.first_sample = (uint32_t)samples;
        samples += round.sample_count;
        log->rounds.at[rounds++] = round;
    }
    log->rounds.count = rounds;
    log->samples.count = samples;
    log->halvings++;
}

static bool is_due(const struct tm_round_log *log)
{
    return log->offered % (UINT64_C(1) << log->halvings) == 0;
}

void tm_round_log_begin(struct tm_round_log *log, struct tm_pool *pool, struct tm_round round)
{
    /* Some room is left for the round that follows, so that the arrays need not double once more. */
    bool is_full = log->rounds.count >= MOST_ROUNDS || log->samples.count >= MOST_SAMPLES - MOST_SAMPLES / 16;
    if (is_due(log) && is_full && log->rounds.count > 1)
        drop_every_other_round(log);
    log->keeps_current = is_due(log);
    log->offered++;
    if (!log->keeps_current)
        return;
    round.first_sample = (uint32_t)log->samples.count;
    round.sample_count = 0;
    TM_PUSH(pool, &log->rounds, round);
}
