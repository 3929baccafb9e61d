#include "model/verdicts.h"

#include <string.h>

const struct tm_verdict_info tm_verdicts[TM_VERDICTS] = {
    [TM_VERDICT_NONE] = {.key = "", .reason = ""},
    [TM_VERDICT_MANAGED] = {.key = "managed", .reason = "managed code", .is_work = true},
    [TM_VERDICT_KNOWN_WORK] = {.key = "known-work", .reason = "known native work", .is_work = true},
    [TM_VERDICT_KNOWN_WAIT] = {.key = "known-wait", .reason = "known wait"},
    [TM_VERDICT_SPINNING] = {.key = "spinning", .reason = "spins outside a wait", .is_work = true},
    [TM_VERDICT_GIVEN_WORK] = {.key = "work-frame", .reason = "--work-frame", .is_work = true},
    [TM_VERDICT_GIVEN_WAIT] = {.key = "wait-frame", .reason = "--wait-frame"},
    [TM_VERDICT_LOGGED_WAIT] = {.key = "logged-wait", .reason = "logged as a wait"},
    [TM_VERDICT_MOVING] = {.key = "moving", .reason = "keeps moving", .is_work = true},
    [TM_VERDICT_DELAYS_SAMPLER] = {.key = "delays-sampler", .reason = "delays the sampler", .is_work = true},
    [TM_VERDICT_MAY_DELAY_SAMPLER] = {.key = "may-delay-sampler",
                                      .reason = "may delay the sampler",
                                      .is_work = true,
                                      .is_guess = true},
    [TM_VERDICT_OFF_PROCESSOR] = {.key = "off-processor", .reason = "never delays the sampler", .is_guess = true},
    [TM_VERDICT_BESIDE_WORK] = {.key = "beside-work", .reason = "only while others work", .is_guess = true},
    [TM_VERDICT_SHORT_CALLS] = {.key = "short-calls", .reason = "returns soon", .is_work = true, .is_guess = true},
    [TM_VERDICT_LONG_CALLS] = {.key = "long-calls", .reason = "seldom returns", .is_guess = true},
    [TM_VERDICT_TIMED_CALLS] = {.key = "timed-calls", .reason = "returns on a timer", .is_guess = true},
    [TM_VERDICT_NAMED_LIKE_WORK] = {.key = "work-name", .reason = "named like work", .is_work = true, .is_guess = true},
    [TM_VERDICT_NAMED_LIKE_WAIT] = {.key = "wait-name", .reason = "named like a wait", .is_guess = true},
    [TM_VERDICT_COUNTED_AS_WORK] = {.key = "counters-work",
                                    .reason = "CPU counters",
                                    .is_work = true,
                                    .is_guess = true},
    [TM_VERDICT_COUNTED_AS_WAIT] = {.key = "counters-wait", .reason = "CPU counters", .is_guess = true},
    [TM_VERDICT_CLOCK_RUNS] = {.key = "clock-work", .reason = "the thread's clock runs", .is_work = true},
    [TM_VERDICT_CLOCK_STANDS] = {.key = "clock-wait", .reason = "the thread's clock stands"},
};

enum tm_verdict tm_verdict_with_key(const char *key)
{
    for (enum tm_verdict verdict = 0; verdict < TM_VERDICTS; verdict++)
        if (strcmp(tm_verdicts[verdict].key, key) == 0)
            return verdict;
    return TM_VERDICT_NONE;
}
