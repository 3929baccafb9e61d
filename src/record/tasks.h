/* tasks.h: what the kernel tells of a process's threads and their processor time. Ids are as tracemill sees them. */
#pragma once

#include <time.h>

#include "base/vec.h"

enum { TM_THREAD_NAME_SIZE = 16 };

/* What /proc/PID/stat says of a process, or its like of a thread. */
struct tm_task_status {
    char name[TM_THREAD_NAME_SIZE];
    int64_t user_time, kernel_time; /* nanoseconds, in steps of 10 ms */
};

/* False unless `line` is the text of such a file. */
bool tm_parse_task_status(const char *line, struct tm_task_status *status);
/* `tid` is 0 for the whole process. False if it has ended. */
bool tm_read_task_status(uint32_t pid, uint32_t tid, struct tm_task_status *status);
/* Replaces the content of `tids` by the threads that the process has now. False, with errno set, on failure. */
bool tm_list_threads(struct tm_pool *pool, uint32_t pid, tm_ids *tids);
/* In nanoseconds; TM_UNKNOWN if the clock's process is gone. */
int64_t tm_read_cpu_clock(clockid_t clock);
