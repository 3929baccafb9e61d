/* collect.h: every reading of the runtime's counters and of metrics. */
#pragma once

#include "normalize/result.h"

struct tm_counter_point {
    int64_t time; /* when it was published */
    double value;
};

struct tm_counter {
    const char *name; /* a metric's tags follow it in brackets */
    struct tm_process_id process;
    bool is_increment;                      /* each value is what was added since the one before, and not a level */
    TM_VEC(struct tm_counter_point) points; /* in time order */
};

typedef TM_VEC(struct tm_counter) tm_counters;

extern const struct tm_collector tm_counter_collector;

/* The pass must have had that collector. */
const tm_counters *tm_counters_of(const struct tm_result *result);
