/* clock_log.h: how the CPU clocks of threads grew, and where the sampler saw those threads meanwhile.
 *
 * Which stacks are waits is known only once they have names, so a clock's time cannot be divided during the pass.
 * Memory stays bounded: when the log is full, neighbouring readings are joined, which keeps every sum exact. */
#pragma once

#include "base/ids.h"
#include "base/vec.h"

/* The time that one thread was seen at one site during a reading. All times here are in nanoseconds. */
struct tm_stay {
    struct tm_site_id site;
    struct tm_thread_id thread;
    int64_t time;
    int64_t in_span;  /* the part between --from and --to */
    int64_t unbroken; /* the part between two samples with the same stack */
    int64_t late;     /* the part by which the sampler was late, where it then found the thread newly in native code */
    bool is_pause;    /* the thread held the runtime still for a collection, which the site triggered */
    bool is_external;
};

/* How a clock grew between two times. */
struct tm_clock_reading {
    int64_t from, to;
    int64_t running, runnable; /* on a processor, and waiting for one */
    int64_t in_span;           /* the part of `running` between --from and --to */
    uint32_t first_stay, stay_count;
};

/* The clock of a thread, or that of a process's threads between their last readings and their ends. */
struct tm_clock {
    struct tm_process_id process;
    struct tm_thread_id thread;               /* 0 for the threads that ended */
    TM_VEC(struct tm_clock_reading) readings; /* in time order */
    TM_VEC(struct tm_stay) stays;
};

struct tm_clock_log {
    struct tm_pool *pool;
    TM_VEC(struct tm_clock) clocks;
    /* Private. */
    TM_VEC(struct tm_clocked_thread) threads;
    TM_VEC(struct tm_clocked_process) processes;
    int64_t from, to;
    size_t size, size_after_joining; /* readings and stays */
    int64_t grain;                   /* the length up to which readings were last joined */
};

/* `from` and `to` are the span that the filters chose. */
struct tm_clock_log *tm_clock_log_create(struct tm_pool *pool, int64_t from, int64_t to);
/* Call these in time order. Of a reading, give the first four fields. Thread 0 stands for those that have ended. */
void tm_clock_log_add_reading(struct tm_clock_log *log, struct tm_process_id process, struct tm_thread_id thread,
                              struct tm_clock_reading reading);
/* A stay lies just before `end`, and is left out until its process has had a reading. */
void tm_clock_log_add_stay(struct tm_clock_log *log, struct tm_process_id process, struct tm_stay stay, int64_t end);
/* The sampler begins a round. */
void tm_clock_log_begin_round(struct tm_clock_log *log, struct tm_process_id process, int64_t time);
void tm_clock_log_finish(struct tm_clock_log *log);

/* `log` may be NULL. */
bool tm_has_clocks(const struct tm_clock_log *log, struct tm_process_id process);

#define TM_EACH_STAY(stay, clock, reading) \
    for (const struct tm_stay *stay = (reading)->stay_count ? (clock)->stays.at + (reading)->first_stay : NULL; \
         stay && stay < (clock)->stays.at + (reading)->first_stay + (reading)->stay_count; stay++)
