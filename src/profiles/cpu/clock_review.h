/* clock_review.h: holds verdicts against the threads' own CPU clocks.
 *
 * A reading says how long a thread ran, but not at which of its sites. So the other sites of a reading get what their
 * verdicts claim, and the rest is evidence about the site in question. For example, a thread was in managed code for
 * 4 ms and in an unknown native call for 6 ms, and its clock grew by 4 ms. Nothing is left, so the call waits. */
#pragma once

#include "profiles/cpu/judge.h"

/* It leaves the verdicts that the user gave, and those of managed code. */
void tm_review_by_clocks(const struct tm_result *result, struct tm_judgement *judgement, struct tm_pool *scratch);

static inline bool tm_stay_works(const struct tm_judgement *judgement, const struct tm_stay *stay)
{
    return stay->is_pause || tm_site_works(judgement, stay->site);
}

/* The time of the reading's stays that count as work. */
double tm_working_time(const struct tm_judgement *judgement, const struct tm_clock *clock,
                       const struct tm_clock_reading *reading);
