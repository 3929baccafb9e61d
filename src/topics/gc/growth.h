/* growth.h: whether a process's memory keeps growing, in the managed heap or outside it. */
#pragma once

#include "model/gc_table.h"

struct tm_trace;

/* Memory that was still rising when the trace ended. Sizes are bytes, and times are nanoseconds. */
struct tm_growth {
    int64_t from, to;
    int64_t before, after;
    int64_t per_second;
    int64_t assemblies;  /* loaded in that time, if they are so many that they explain it; else 0 */
    bool may_be_garbage; /* the trace shows that no full collection ran in that time */
};

/* Of the heap's size after collections, without generation 0; `rows` are those of the process. Without any, the
 * runtime's counters stand in. NULL if it does not keep growing. */
const struct tm_growth *tm_heap_growth(const struct tm_trace *trace, struct tm_process_id process,
                                       const tm_collections *rows);
/* Of the resident memory less the most that the heap has needed so far. NULL if that does not keep growing, or if the
 * trace lacks either figure. */
const struct tm_growth *tm_native_growth(const struct tm_trace *trace, struct tm_process_id process,
                                         const tm_collections *rows);
/* Whether a rise is large enough to act on. */
bool tm_is_notable_growth(int64_t before, int64_t after);
