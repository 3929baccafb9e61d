/* thread_clocks.h: follows the CPU clocks of a process's threads through /proc, and records how they grow.
 *
 * Most threads of a large process are idle. So a reading starts with the clock of the whole process and those of the
 * threads that ran lately. Only if these leave time unexplained are the other threads read, and then new ones sought.
 * What is still unexplained was used by threads that have ended, and is recorded under the thread id 0. */
#pragma once

#include <time.h>

#include "record/file/writer.h"

struct tm_thread_clocks;

/* NULL if the process's threads cannot be listed. */
struct tm_thread_clocks *tm_thread_clocks_open(struct tm_pool *pool, uint64_t pid, clockid_t process_clock,
                                               struct tm_trace_writer *writer);
/* Writes an event for each clock that has grown since the last call. */
void tm_thread_clocks_read(struct tm_thread_clocks *clocks);
