/* collect.h: what server GC decided about its number of heaps, and how large `record` found the process. The
 * collections themselves are in the result, since profiles are made from them. */
#pragma once

#include "normalize/result.h"
#include "topics/gc/gc.h"

extern const struct tm_collector tm_heap_decision_collector;

/* In order of time. The pass must have had that collector. */
const tm_heap_decisions *tm_heap_decisions_of(const struct tm_result *result);

struct tm_resident_reading {
    struct tm_process_id process;
    int64_t time, bytes;
};

typedef TM_VEC(struct tm_resident_reading) tm_resident_readings;

extern const struct tm_collector tm_resident_collector;

/* In order of time, without those after the process's exit. The pass must have had that collector. */
const tm_resident_readings *tm_resident_readings_of(const struct tm_result *result);
