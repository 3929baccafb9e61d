/* verdicts.h: why a thread sample counts as work or as waiting. */
#pragma once

#include <stdbool.h>

enum tm_verdict {
    TM_VERDICT_NONE,
    TM_VERDICT_MANAGED,
    TM_VERDICT_KNOWN_WORK,
    TM_VERDICT_KNOWN_WAIT,
    TM_VERDICT_SPINNING,
    TM_VERDICT_GIVEN_WORK,
    TM_VERDICT_GIVEN_WAIT,
    TM_VERDICT_LOGGED_WAIT,
    TM_VERDICT_MOVING,
    TM_VERDICT_DELAYS_SAMPLER,
    TM_VERDICT_MAY_DELAY_SAMPLER,
    TM_VERDICT_OFF_PROCESSOR,
    TM_VERDICT_BESIDE_WORK,
    TM_VERDICT_SHORT_CALLS,
    TM_VERDICT_LONG_CALLS,
    TM_VERDICT_TIMED_CALLS,
    TM_VERDICT_NAMED_LIKE_WORK,
    TM_VERDICT_NAMED_LIKE_WAIT,
    TM_VERDICT_COUNTED_AS_WORK,
    TM_VERDICT_COUNTED_AS_WAIT,
    TM_VERDICT_CLOCK_RUNS,
    TM_VERDICT_CLOCK_STANDS,
    TM_VERDICTS
};

struct tm_verdict_info {
    const char *key;    /* for JSON and labels; it never changes */
    const char *reason; /* for people */
    bool is_work, is_guess;
};

extern const struct tm_verdict_info tm_verdicts[TM_VERDICTS];

/* TM_VERDICT_NONE if no verdict has this key. */
enum tm_verdict tm_verdict_with_key(const char *key);
