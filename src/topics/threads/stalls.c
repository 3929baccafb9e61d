#include "topics/threads/stalls.h"

#include "event/counters.h"
#include "topics/timeline/collect.h"

/* A queue is normal while the processors are busy. Other programs may take most of them, so this is well below half. */
static const double idle_percent = 25;
/* A reading can fall between the queueing of a few items and their start. */
static const double least_queue = 3;
/* More is no reading of a real process. */
static const double most_of_a_count = 1e9;

static const struct tm_counter *counter_named(const tm_counters *counters, struct tm_process_id process,
                                              const char *name)
{
    TM_EACH(const struct tm_counter, counter, counters)
        if (counter->process.index == process.index && counter->points.count && strcmp(counter->name, name) == 0)
            return counter;
    return NULL;
}

/* The counters of one round are written one after another, so its reading is the nearest. `at` only moves on. */
static double reading_near(const struct tm_counter *counter, size_t *at, int64_t time)
{
    const struct tm_counter_point *points = counter->points.at;
    while (*at + 1 < counter->points.count && points[*at + 1].time - time < time - points[*at].time)
        ++*at;
    return points[*at].value;
}

static int64_t as_count(double reading)
{
    return (int64_t)TM_MAX(0.0, TM_MIN(reading, most_of_a_count));
}

struct pool_counters {
    const struct tm_counter *queue, *cpu, *threads;
};

/* The time between two readings counts if both have a queue, and the second says that little ran since the first. */
static void add_stalls(struct tm_stalls *stalls, struct pool_counters of_pool)
{
    const struct tm_counter *queue = of_pool.queue, *cpu = of_pool.cpu, *threads = of_pool.threads;
    size_t at_cpu = 0, at_threads = 0;
    for (size_t i = 1; i < queue->points.count; i++) {
        struct tm_counter_point before = queue->points.at[i - 1], now = queue->points.at[i];
        if (TM_MIN(before.value, now.value) < least_queue || reading_near(cpu, &at_cpu, now.time) >= idle_percent)
            continue;
        int64_t time = TM_MAX(now.time - before.time, 0);
        int64_t thread_count = as_count(reading_near(threads, &at_threads, now.time));
        stalls->time = tm_add(stalls->time, time);
        stalls->thread_time = tm_add(stalls->thread_time, (int64_t)TM_MIN((double)time * (double)thread_count, 1e18));
        stalls->longest_queue = TM_MAX(stalls->longest_queue, as_count(TM_MAX(before.value, now.value)));
        stalls->most_threads = TM_MAX(stalls->most_threads, thread_count);
    }
}

struct tm_stalls tm_find_stalls(const struct tm_result *result, const struct tm_chosen *choice)
{
    const tm_counters *counters = tm_counters_of(result);
    struct tm_stalls stalls = {0};
    TM_EACH(const struct tm_counter, queue, counters) {
        if (strcmp(queue->name, "threadpool-queue-length") != 0 || !tm_process_is_chosen(choice, queue->process))
            continue;
        const struct tm_counter *cpu = counter_named(counters, queue->process, TM_CPU_USAGE_COUNTER);
        const struct tm_counter *threads = counter_named(counters, queue->process, "threadpool-thread-count");
        if (!cpu || !threads)
            continue;
        stalls.is_known |= queue->points.count > 1;
        add_stalls(&stalls, (struct pool_counters){.queue = queue, .cpu = cpu, .threads = threads});
    }
    return stalls;
}
