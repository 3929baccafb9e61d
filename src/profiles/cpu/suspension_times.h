/* suspension_times.h: checks guesses against the time that the sampler needed to suspend the runtime.
 *
 * That takes a few microseconds while every thread waits. It takes several times as long while one is on a processor,
 * which has to be interrupted, and longer still if that thread is in managed code.
 *
 * An example: for a second, one thread stays at one address of Chase and another at one address of Doze, and each
 * suspension takes 140 µs. Then Chase ends, and suspensions take 6 µs though Doze is still there. So Doze waits, and
 * Chase, which alone explains the slow ones, works. */
#pragma once

#include "profiles/cpu/judge.h"

/* Changes the verdicts of those guesses that the suspensions decide. The 64 heaviest of each process are checked. */
void tm_review_by_suspensions(const struct tm_result *result, struct tm_judgement *judgement, struct tm_pool *scratch);
