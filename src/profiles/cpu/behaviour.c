#include "profiles/cpu/behaviour.h"

#include <math.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)

/* A call that is shorter than these is taken for work. I/O that does not have its data at hand blocks for longer.
 * A thread that does nothing but repeat one call is more often polling than one that also goes elsewhere. */
#define LONGEST_IO_WORK MILLISECOND
#define LONGEST_REPEATED_WORK (25 * MILLISECOND)
#define LONGEST_SINGLE_WORK (150 * MILLISECOND)

/* A timer fires late by up to this much, and a return is placed within that much. */
#define TIMER_LATENESS (250 * MICROSECOND)
#define RETURN_PRECISION (200 * MICROSECOND)

/* A return is seen this long after the suspension has taken effect, at the least. */
#define SHORTEST_WATCH (20 * MICROSECOND)

enum { FEWEST_RETURNS = 3, FEWEST_TIMED_CALLS = 8, FEWEST_RETURNS_IN_STEP = 20, CONVINCING_ODDS = 1000 };

/* A wait is seen returning in at most one of this many samples, or stays. */
enum { RARELY = 4 };

static const int64_t usual_timeouts_ms[TM_TIMEOUTS] = {2, 3, 4, 5, 10, 15, 16, 20, 25, 30, 40, 50, 60, 75, 80, 100};

/* Between two returns of a loop of timed waits lie a whole number of timeouts, each a little late. */
static double beat_log_odds(int64_t interval, int64_t timeout)
{
    const double on_beat_if_timed = 0.8;
    int64_t calls = (interval + RETURN_PRECISION) / timeout;
    int64_t tolerance = 2 * RETURN_PRECISION + calls * TIMER_LATENESS;
    double on_beat_by_chance = (double)tolerance / (double)timeout;
    if (on_beat_by_chance >= on_beat_if_timed)
        return 0;
    bool is_on_beat = calls > 0 && (interval + RETURN_PRECISION) % timeout <= tolerance;
    if (is_on_beat)
        return log(on_beat_if_timed / on_beat_by_chance);
    return log((1 - on_beat_if_timed) / (1 - on_beat_by_chance));
}

static void add_return(struct tm_behaviour *behaviour, int64_t time)
{
    int64_t interval = time - behaviour->last_return;
    bool is_measurable = behaviour->returns && interval > 0 && interval < INT64_MAX / 2;
    for (size_t i = 0; is_measurable && i < TM_TIMEOUTS; i++)
        behaviour->timer_odds[i] += (float)beat_log_odds(interval, usual_timeouts_ms[i] * MILLISECOND);
    behaviour->returns++;
    behaviour->last_return = time;
}

void tm_behaviour_add(struct tm_behaviour *behaviour, const struct tm_round *round,
                      const struct tm_round_sample *sample)
{
    behaviour->time += tm_round_unpaused(round);
    behaviour->samples++;
    behaviour->managed += sample->managed;
    behaviour->arrivals += sample->arrived;
    bool was_in_the_call = sample->same_stack && !sample->was_managed;
    if (!was_in_the_call)
        return;
    behaviour->watched += TM_MAX(round->suspending + round->suspended + round->paused, SHORTEST_WATCH);
    if (sample->managed)
        add_return(behaviour, round->time);
}

/* The mean time from a thread's arrival at the site until it is seen elsewhere. */
static int64_t stay_length(const struct tm_behaviour *behaviour)
{
    return behaviour->arrivals ? behaviour->time / behaviour->arrivals : INT64_MAX;
}

/* The mean time between returns within such a stay. */
static int64_t repeat_length(const struct tm_behaviour *behaviour)
{
    return behaviour->returns >= FEWEST_RETURNS ? behaviour->watched / behaviour->returns : INT64_MAX;
}

int64_t tm_behaviour_call_length(const struct tm_behaviour *behaviour)
{
    return TM_MIN(stay_length(behaviour), repeat_length(behaviour));
}

/* The sampler sleeps for a millisecond too, so such a loop returns in step with it, for several rounds in a row. */
static bool sleeps_for_a_millisecond(const struct tm_behaviour *behaviour)
{
    return behaviour->returns >= FEWEST_RETURNS_IN_STEP && behaviour->managed >= 2 * behaviour->returns &&
           repeat_length(behaviour) < 3 * MILLISECOND && stay_length(behaviour) >= LONGEST_SINGLE_WORK;
}

static bool stays_for(const struct tm_behaviour *behaviour, int64_t timeout)
{
    bool is_measurable = behaviour->arrivals >= FEWEST_TIMED_CALLS && timeout >= 10 * MILLISECOND;
    int64_t stay = stay_length(behaviour);
    return is_measurable && stay >= timeout - RETURN_PRECISION && stay <= timeout + 2 * TIMER_LATENESS &&
           behaviour->returns < behaviour->arrivals / RARELY;
}

static bool keeps_a_timers_beat(const struct tm_behaviour *behaviour)
{
    for (size_t i = 0; i < TM_TIMEOUTS; i++)
        if (stays_for(behaviour, usual_timeouts_ms[i] * MILLISECOND) || behaviour->timer_odds[i] > log(CONVINCING_ODDS))
            return true;
    return sleeps_for_a_millisecond(behaviour);
}

bool tm_behaviour_is_often_managed(const struct tm_behaviour *behaviour)
{
    return RARELY * behaviour->managed >= behaviour->samples;
}

enum tm_verdict tm_behaviour_verdict(const struct tm_behaviour *behaviour, enum tm_call_kind hint)
{
    bool never_stays = behaviour->samples < 2 * behaviour->arrivals || behaviour->samples == 1;
    if (tm_behaviour_is_often_managed(behaviour) || never_stays)
        return TM_VERDICT_SHORT_CALLS;
    if (hint == TM_CALL_WAIT)
        return TM_VERDICT_NAMED_LIKE_WAIT;
    if (hint == TM_CALL_IO)
        return tm_behaviour_call_length(behaviour) < LONGEST_IO_WORK ? TM_VERDICT_SHORT_CALLS : TM_VERDICT_LONG_CALLS;
    if (hint == TM_CALL_WORK)
        return TM_VERDICT_NAMED_LIKE_WORK;
    if (keeps_a_timers_beat(behaviour))
        return TM_VERDICT_TIMED_CALLS;
    if (stay_length(behaviour) < LONGEST_SINGLE_WORK || repeat_length(behaviour) < LONGEST_REPEATED_WORK)
        return TM_VERDICT_SHORT_CALLS;
    return TM_VERDICT_LONG_CALLS;
}

bool tm_behaviour_keeps_moving(const struct tm_behaviour *behaviour)
{
    return RARELY * behaviour->arrivals >= behaviour->samples;
}
