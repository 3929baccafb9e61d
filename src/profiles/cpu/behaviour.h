/* behaviour.h: guesses whether a native call that no list knows works or waits, from how threads stay in it. */
#pragma once

#include "model/verdicts.h"
#include "names/known_frames.h"
#include "normalize/session/rounds.h"

enum { TM_TIMEOUTS = 16 };

/* How threads behaved at one site. Start with zeros. Times are nanoseconds. */
struct tm_behaviour {
    int64_t time;
    uint32_t samples, managed, arrivals;
    /* A loop of calls looks like one long call, except when a call returns during the sampler's suspension. */
    uint32_t returns;
    int64_t watched; /* the time in which a return would have been seen */
    int64_t last_return;
    float timer_odds[TM_TIMEOUTS]; /* for each usual timeout, the log of the odds that the returns keep its beat */
};

/* Call in time order. */
void tm_behaviour_add(struct tm_behaviour *behaviour, const struct tm_round *round,
                      const struct tm_round_sample *sample);
/* The mean time in one call; INT64_MAX if none was seen to begin or end. */
int64_t tm_behaviour_call_length(const struct tm_behaviour *behaviour);
bool tm_behaviour_is_often_managed(const struct tm_behaviour *behaviour);
/* `hint` is what is known of the call: that it is I/O, or what its name suggests. */
enum tm_verdict tm_behaviour_verdict(const struct tm_behaviour *behaviour, enum tm_call_kind hint);
/* Whether threads are seldom at the site's address for several rounds, as in managed code that is running. */
bool tm_behaviour_keeps_moving(const struct tm_behaviour *behaviour);
