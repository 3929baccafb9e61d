/* compilations.h: each time that the JIT compiled a method. */
#pragma once

#include "base/vec.h"

struct tm_compilation {
    int64_t time; /* nanoseconds, without the compilations nested in it; TM_UNKNOWN if its start was not logged */
    uint32_t thread, size, tier;
    uint32_t site, stack; /* of one frame, the method; `stack` is set once it has a name */
};

struct tm_compilations {
    TM_VEC(struct tm_compilation) all;
};
