/* collect.h: what server GC decided about its number of heaps. The collections themselves are in the result, since
 * profiles are made from them. */
#pragma once

#include "normalize/result.h"
#include "topics/gc/gc.h"

extern const struct tm_collector tm_heap_decision_collector;

/* In order of time. The pass must have had that collector. */
const tm_heap_decisions *tm_heap_decisions_of(const struct tm_result *result);
