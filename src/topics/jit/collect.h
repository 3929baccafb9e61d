/* collect.h: each time that the JIT compiled a method. */
#pragma once

#include "normalize/result.h"

struct tm_compilation {
    int64_t time;       /* nanoseconds, without the compilations nested in it; TM_UNKNOWN if its start was not logged */
    int64_t start, end; /* equal if its start was not logged */
    struct tm_thread_id thread;
    uint32_t size, tier;
    struct tm_site_id site;   /* of one frame, the method */
    struct tm_site_id caller; /* the stack that needed it */
    bool is_awaited;          /* the method could not run before it; the others optimise code that is running */
    bool is_generated;        /* a dynamic method */
};
typedef TM_VEC(struct tm_compilation) tm_compilations;

extern const struct tm_collector tm_jit_collector;

/* The pass must have had that collector. */
const tm_compilations *tm_compilations_of(const struct tm_result *result);
