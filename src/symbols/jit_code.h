/* jit_code.h: the code that a runtime compiled while it ran, as its perf map or its jitdump lists it. */
#pragma once

#include "symbols/code_map.h"

struct tm_jit_code {
    /* To names as they stand in the file, in process 0. A jitdump's times are nanoseconds of CLOCK_MONOTONIC. Elsewhere
     * they are the entries' numbers, so that later ones win. The events are in the file's order until the first search.
     */
    struct tm_code_map ranges;
    bool has_times;
    int64_t created; /* with times: when the runtime began the file */
};

/* The PID of a path that ends in jit-PID.dump, or else 0. */
uint32_t tm_pid_of_jitdump(const char *path);
