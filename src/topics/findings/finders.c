/* finders.c: the table of finders. */
#include "topics/findings/finder.h"

/* Each row stands for a tm_NAME_finder in a topic's folder. */
// clang-format off
#define FINDERS(ROW) \
    ROW(slow_request) ROW(call) \
    ROW(hot_code) ROW(contention) ROW(exceptions) ROW(starvation) \
    ROW(jit) \
    ROW(memory) \
    ROW(recorder_cost)
// clang-format on

#define DECLARATION(name) extern const struct tm_finder tm_##name##_finder;
#define ADDRESS(name) &tm_##name##_finder,

FINDERS(DECLARATION)

const struct tm_finder *const tm_finders[] = {FINDERS(ADDRESS) NULL};
