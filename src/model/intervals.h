/* intervals.h: the chosen part of a trace, cut into intervals. Times are in nanoseconds. */
#pragma once

#include "base/number.h"
#include "base/vec.h"

/* The cuts are at multiples of `every` from the start of the trace, so the first and last interval may be shorter. */
struct tm_intervals {
    int64_t from, to, every;
};

/* A time outside them counts as in the nearest. */
static inline size_t tm_interval_at(struct tm_intervals intervals, int64_t time)
{
    int64_t within = TM_MAX(TM_MIN(time, intervals.to - 1), intervals.from);
    return (size_t)(within / intervals.every - intervals.from / intervals.every);
}

/* There is always at least one. */
static inline size_t tm_interval_count(struct tm_intervals intervals)
{
    return tm_interval_at(intervals, intervals.to) + 1;
}

static inline int64_t tm_interval_start(struct tm_intervals intervals, size_t index)
{
    return TM_MAX((intervals.from / intervals.every + (int64_t)index) * intervals.every, intervals.from);
}

static inline int64_t tm_interval_end(struct tm_intervals intervals, size_t index)
{
    return index + 1 < tm_interval_count(intervals) ? tm_interval_start(intervals, index + 1) : intervals.to;
}
