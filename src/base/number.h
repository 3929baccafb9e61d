/* number.h: arithmetic on figures from a file, which may be anything. */
#pragma once

#include <stdint.h>

/* A figure that the trace does not give. */
#define TM_UNKNOWN INT64_MIN

/* Stops at the ends of the range, and never yields TM_UNKNOWN. */
static inline int64_t tm_add(int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum) || sum == INT64_MIN)
        return b > 0 ? INT64_MAX : -INT64_MAX;
    return sum;
}

/* The nearest whole number, held within 2^60 so that a few of them can be added. Not-a-number gives 0. */
static inline int64_t tm_round(double value)
{
    if (value > -0x1p60 && value < 0x1p60)
        return (int64_t)(value < 0 ? value - 0.5 : value + 0.5);
    return value > 0 ? INT64_C(1) << 60 : value < 0 ? -(INT64_C(1) << 60) : 0;
}

/* A size from a file as a figure. No real one comes near the cap. */
static inline int64_t tm_size(uint64_t size)
{
    return size < UINT64_C(1) << 56 ? (int64_t)size : INT64_C(1) << 56;
}

/* Rounds nanoseconds to whole microseconds, still in nanoseconds, so that every format shows the same totals. */
static inline int64_t tm_whole_microseconds(int64_t nanoseconds)
{
    return (nanoseconds + 500) / 1000 * 1000;
}

static inline double tm_percent(int64_t part, int64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}
