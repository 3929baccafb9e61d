#include "record/clocks.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "event/clocks.h"
#include "record/process.h"
#include "record/tasks.h"
#include "record/thread_clocks.h"

enum { USAGE_INTERVAL = TM_SECOND };

/* The kernel adds to a running thread's clock at each of its ticks, 1 to 10 ms apart, so shorter intervals would tell
 * no more. They grow where reading would take more than one part in COST_DIVISOR of a processor. */
enum { SHORTEST_INTERVAL = 10 * TM_MILLISECOND, LONGEST_INTERVAL = 500 * TM_MILLISECOND, COST_DIVISOR = 100 };

struct tm_clocks {
    struct tm_pool *pool;
    struct tm_trace_writer *writer;
    uint64_t pid;
    clockid_t process_clock;
    struct tm_thread_clocks *threads; /* or NULL */
    int64_t usage_due, threads_due;   /* INT64_MAX for never */
    int64_t usual_cost;               /* of reading the threads */
};

static int64_t resident_bytes(const struct tm_clocks *clocks)
{
    struct tm_pool *scratch = tm_pool_child(clocks->pool);
    const char *sizes = tm_running_line(scratch, clocks->pid, "statm");
    const char *second = sizes ? strchr(sizes, ' ') : NULL;
    int64_t pages = second ? strtoll(second, NULL, 10) : 0;
    tm_pool_destroy(scratch);
    return pages * sysconf(_SC_PAGESIZE);
}

static void read_usage(struct tm_clocks *clocks, int64_t now)
{
    struct tm_process_usage usage = {.cpu = tm_read_cpu_clock(clocks->process_clock),
                                     .resident_bytes = resident_bytes(clocks),
                                     .recorder_cpu = tm_read_cpu_clock(CLOCK_PROCESS_CPUTIME_ID)};
    if (usage.cpu != TM_UNKNOWN)
        tm_trace_writer_add(clocks->writer, TM_RECORDED_PROCESS_USAGE, now, 0,
                            (struct tm_span){(const uint8_t *)&usage, sizeof usage});
    clocks->usage_due = now + USAGE_INTERVAL;
}

static void read_threads(struct tm_clocks *clocks, int64_t now)
{
    int64_t before = tm_read_cpu_clock(CLOCK_THREAD_CPUTIME_ID);
    tm_thread_clocks_read(clocks->threads);
    int64_t cost = tm_read_cpu_clock(CLOCK_THREAD_CPUTIME_ID) - before;
    clocks->usual_cost = (7 * clocks->usual_cost + cost) / 8;
    clocks->threads_due = now + TM_MIN(TM_MAX(COST_DIVISOR * clocks->usual_cost, SHORTEST_INTERVAL), LONGEST_INTERVAL);
}

struct tm_clocks *tm_clocks_open(struct tm_pool *pool, uint64_t pid, struct tm_trace_writer *writer, bool of_threads)
{
    struct tm_clocks *clocks = TM_NEW(pool, struct tm_clocks);
    *clocks = (struct tm_clocks){
        .pool = pool, .writer = writer, .pid = pid, .usage_due = INT64_MAX, .threads_due = INT64_MAX};
    if (clock_getcpuclockid((pid_t)pid, &clocks->process_clock) != 0)
        return clocks;
    int64_t now = tm_monotonic_now();
    read_usage(clocks, now);
    if (of_threads)
        clocks->threads = tm_thread_clocks_open(pool, pid, clocks->process_clock, writer);
    if (clocks->threads)
        clocks->threads_due = now + SHORTEST_INTERVAL;
    return clocks;
}

int tm_clocks_tick(struct tm_clocks *clocks, int64_t now)
{
    if (now >= clocks->usage_due)
        read_usage(clocks, now);
    if (now >= clocks->threads_due)
        read_threads(clocks, now);
    int64_t wait = TM_MIN(TM_MIN(clocks->usage_due, clocks->threads_due) - now, USAGE_INTERVAL);
    return (int)((wait + TM_MILLISECOND - 1) / TM_MILLISECOND);
}

void tm_clocks_finish(struct tm_clocks *clocks)
{
    if (clocks->usage_due == INT64_MAX)
        return;
    read_usage(clocks, tm_monotonic_now());
    if (clocks->threads)
        tm_thread_clocks_read(clocks->threads);
    clocks->usage_due = clocks->threads_due = INT64_MAX;
}
