/* perf_payloads.h: how the payloads of perf's events start. perf.c writes them and system.c reads them.
 * The recorder stores samples, mappings, symbols and names in this form, so those must not change. */
#pragma once

#include <stdint.h>

struct tm_perf_cpu_payload {
    uint64_t period;
    int64_t time; /* in whole microseconds; what rounding leaves over goes to the next sample */
};

/* Its path follows, and then its build id in hexadecimal. Each ends with a zero byte. */
struct tm_perf_mapping_payload {
    uint64_t start, size, file_offset, inode, inode_generation;
};

/* Its name follows. */
struct tm_perf_symbol_payload {
    uint64_t start, size;
};

struct tm_perf_fork_payload {
    uint32_t parent_pid, parent_tid;
};

/* The first byte of a name's payload. */
enum tm_perf_renaming {
    TM_PERF_RENAMED,
    TM_PERF_FIRST_EXEC, /* the process has no samples or mappings of its own yet, so it can stay the same one */
    TM_PERF_LATER_EXEC,
};
