/* collect_loads.h: when runtimes started, and each time that one looked for an assembly. */
#pragma once

#include "normalize/result.h"

struct tm_runtime_start {
    struct tm_process_id process;
    int64_t time;
};

/* A load that another one caused is part of that one. So are the handlers that the program has for missing ones. */
struct tm_assembly_load {
    const char *name;
    int64_t start, end;
    struct tm_thread_id thread;
    struct tm_site_id caller;
};

struct tm_load_log {
    TM_VEC(struct tm_runtime_start) starts;
    TM_VEC(struct tm_assembly_load) loads;
};

extern const struct tm_collector tm_load_collector;

/* The pass must have had that collector. */
const struct tm_load_log *tm_load_log_of(const struct tm_result *result);
