#include "record/thread_clocks.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "event/clocks.h"
#include "record/process.h"
#include "record/tasks.h"

/* A thread is read every time until it has been idle for this long. Less unexplained time than NEGLIGIBLE waits for a
 * later reading. In nanoseconds. */
enum { LATELY = 200000000, NEGLIGIBLE = 200000 };
/* An open file is read several times as fast, but a process may usually have only 1,024. */
enum { MOST_OPEN_FILES = 256 };
enum { LONGEST_LINE = 512, LONGEST_NAME = 64 };

struct times {
    int64_t running, runnable;
};

struct thread {
    uint64_t tid;     /* as tracemill sees it */
    uint32_t own_tid; /* as the process sees it */
    int file;         /* or -1 */
    struct times times;
    int64_t last_read, last_ran;
    uint64_t events;
    bool has_ended;
    char name[LONGEST_NAME];
};

struct tm_thread_clocks {
    struct tm_pool *pool;
    struct tm_trace_writer *writer;
    uint64_t pid;
    clockid_t process_clock;
    DIR *folder;
    bool has_schedstat, is_in_namespace;
    TM_VEC(struct thread) threads; /* by `tid` */
    size_t open_files;
    char process_name[LONGEST_NAME];
    int64_t before, now; /* the times of the last two readings */
    int64_t explained;   /* the part of the process's clock that is in events, or is from before the first reading */
};

static int open_file(const struct tm_thread_clocks *clocks, uint64_t tid, const char *name)
{
    char path[LONGEST_NAME];
    snprintf(path, sizeof path, "%" PRIu64 "/%s", tid, name);
    return openat(dirfd(clocks->folder), path, O_RDONLY | O_CLOEXEC);
}

static bool read_text(int file, char *text, size_t size)
{
    ssize_t length = file < 0 ? 0 : pread(file, text, size - 1, 0);
    text[TM_MAX(length, 0)] = '\0';
    return length > 0;
}

static bool read_once(const struct tm_thread_clocks *clocks, uint64_t tid, const char *name, char *text, size_t size)
{
    int file = open_file(clocks, tid, name);
    bool has_text = read_text(file, text, size);
    if (file >= 0)
        close(file);
    return has_text;
}

static struct times parse_schedstat(const char *line)
{
    char *rest;
    int64_t running = strtoll(line, &rest, 10);
    return (struct times){.running = running, .runnable = strtoll(rest, NULL, 10)};
}

static struct times parse_stat(const char *line)
{
    struct tm_task_status status;
    if (!tm_parse_task_status(line, &status))
        return (struct times){0};
    return (struct times){.running = status.user_time + status.kernel_time};
}

static void close_file(struct tm_thread_clocks *clocks, struct thread *thread)
{
    if (thread->file < 0)
        return;
    close(thread->file);
    thread->file = -1;
    clocks->open_files--;
}

/* False if the thread has ended. */
static bool read_times(struct tm_thread_clocks *clocks, struct thread *thread, struct times *times)
{
    if (thread->file < 0) {
        thread->file = open_file(clocks, thread->tid, clocks->has_schedstat ? "schedstat" : "stat");
        clocks->open_files += thread->file >= 0;
    }
    char line[LONGEST_LINE];
    bool exists = read_text(thread->file, line, sizeof line);
    if (!exists || clocks->open_files > MOST_OPEN_FILES)
        close_file(clocks, thread);
    *times = clocks->has_schedstat ? parse_schedstat(line) : parse_stat(line);
    return exists;
}

static bool read_name(const struct tm_thread_clocks *clocks, uint64_t tid, char name[LONGEST_NAME])
{
    bool exists = read_once(clocks, tid, "comm", name, LONGEST_NAME);
    name[strcspn(name, "\n")] = '\0';
    return exists;
}

/* A thread gets its name soon after its start, and seldom another. Until then it has the process's, which says nothing.
 */
static void record_name(struct tm_thread_clocks *clocks, struct thread *thread)
{
    char name[LONGEST_NAME];
    bool is_power_of_two = (thread->events & (thread->events - 1)) == 0;
    if (!is_power_of_two || !read_name(clocks, thread->tid, name))
        return;
    if (strcmp(name, thread->name) == 0 || strcmp(name, clocks->process_name) == 0)
        return;
    memcpy(thread->name, name, sizeof name);
    tm_trace_writer_add_thread_name(clocks->writer, clocks->now, thread->own_tid, name);
}

static void record_growth(struct tm_thread_clocks *clocks, uint32_t tid, struct times growth)
{
    clocks->explained += growth.running;
    struct tm_thread_clock clock = {
        .interval = clocks->now - clocks->before, .running = growth.running, .runnable = growth.runnable};
    tm_trace_writer_add(clocks->writer, TM_RECORDED_THREAD_CLOCK, clocks->now, tid,
                        (struct tm_span){(const uint8_t *)&clock, sizeof clock});
}

static void read_thread(struct tm_thread_clocks *clocks, struct thread *thread)
{
    struct times times;
    thread->last_read = clocks->now;
    /* A clock that goes back belongs to a new thread with the same id, which the next listing finds. */
    thread->has_ended = !read_times(clocks, thread, &times) || times.running < thread->times.running;
    if (thread->has_ended || times.running == thread->times.running)
        return;
    thread->events++;
    record_name(clocks, thread);
    record_growth(clocks, thread->own_tid,
                  (struct times){.running = times.running - thread->times.running,
                                 .runnable = TM_MAX(times.runnable - thread->times.runnable, 0)});
    thread->times = times;
    thread->last_ran = clocks->now;
}

/* Reads the threads that ran at `since` or later, and that this reading has not read yet. */
static void read_threads(struct tm_thread_clocks *clocks, int64_t since)
{
    size_t kept = 0;
    TM_EACH(struct thread, thread, &clocks->threads) {
        if (thread->last_ran >= since && thread->last_read != clocks->now)
            read_thread(clocks, thread);
        if (thread->has_ended)
            close_file(clocks, thread);
        else
            clocks->threads.at[kept++] = *thread;
    }
    clocks->threads.count = kept;
}

static void find_new_threads(struct tm_thread_clocks *clocks)
{
    size_t known = clocks->threads.count;
    rewinddir(clocks->folder);
    for (const struct dirent *entry; (entry = readdir(clocks->folder));) {
        uint64_t tid = strtoull(entry->d_name, NULL, 10);
        size_t place = tm_count_up_to(clocks->threads.at, known, sizeof(struct thread), tid);
        if (!tid || (place && clocks->threads.at[place - 1].tid == tid))
            continue;
        uint64_t own_tid = clocks->is_in_namespace ? tm_running_own_tid(clocks->pool, clocks->pid, tid) : tid;
        if (own_tid)
            TM_PUSH(clocks->pool, &clocks->threads,
                    (struct thread){.tid = tid, .own_tid = (uint32_t)own_tid, .file = -1});
    }
    if (clocks->threads.count > known)
        TM_SORT(clocks->pool, &clocks->threads, tm_by_u64, NULL);
}

void tm_thread_clocks_read(struct tm_thread_clocks *clocks)
{
    /* This comes first, so that no thread's later work can seem to be that of one that ended. */
    int64_t total = tm_read_cpu_clock(clocks->process_clock);
    if (total == TM_UNKNOWN)
        return;
    clocks->before = clocks->now;
    clocks->now = tm_monotonic_now();
    read_threads(clocks, clocks->now - LATELY);
    if (total - clocks->explained < NEGLIGIBLE)
        return;
    read_threads(clocks, 0);
    if (total - clocks->explained < NEGLIGIBLE)
        return;
    find_new_threads(clocks);
    read_threads(clocks, 0);
    /* `stat` rounds both times of each thread down to a tick. */
    int64_t rounding =
        clocks->has_schedstat ? 0 : 2 * (int64_t)clocks->threads.count * TM_SECOND / sysconf(_SC_CLK_TCK);
    int64_t of_ended_threads = total - clocks->explained - rounding;
    if (of_ended_threads >= NEGLIGIBLE)
        record_growth(clocks, 0, (struct times){.running = of_ended_threads});
}

static void close_all(void *resource)
{
    struct tm_thread_clocks *clocks = resource;
    TM_EACH(struct thread, thread, &clocks->threads)
        close_file(clocks, thread);
    closedir(clocks->folder);
}

/* A kernel that keeps no such figures lacks the file, or gives zeros. */
static bool has_schedstat(const struct tm_thread_clocks *clocks)
{
    char line[LONGEST_LINE];
    return read_once(clocks, clocks->pid, "schedstat", line, sizeof line) && strcmp(line, "0 0 0\n") != 0;
}

struct tm_thread_clocks *tm_thread_clocks_open(struct tm_pool *pool, uint64_t pid, clockid_t process_clock,
                                               struct tm_trace_writer *writer)
{
    struct tm_thread_clocks *clocks = TM_NEW(pool, struct tm_thread_clocks);
    *clocks = (struct tm_thread_clocks){.pool = pool,
                                        .writer = writer,
                                        .pid = pid,
                                        .process_clock = process_clock,
                                        .folder = opendir(tm_running_path(pool, pid, "task"))};
    if (!clocks->folder)
        return NULL;
    tm_pool_defer(pool, close_all, clocks);
    read_name(clocks, pid, clocks->process_name);
    clocks->has_schedstat = has_schedstat(clocks);
    clocks->is_in_namespace = tm_running_own_tid(pool, pid, pid) != pid;
    find_new_threads(clocks);
    TM_EACH(struct thread, thread, &clocks->threads)
        read_times(clocks, thread, &thread->times);
    clocks->explained = TM_MAX(tm_read_cpu_clock(process_clock), 0);
    clocks->before = clocks->now = tm_monotonic_now();
    record_growth(clocks, 0, (struct times){0}); /* This tells a reader from when the clocks count. */
    return clocks;
}
