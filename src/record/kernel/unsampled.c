#include "record/kernel/unsampled.h"

#include "base/clock.h"
#include "base/time_units.h"

enum {
    SHORTEST_INTERVAL = TM_SECOND / 4,
    INTERVAL_PER_THREAD = TM_SECOND / 200, /* a reading takes some 10 µs */
    OLDEST_SAMPLE = TM_SECOND / 3,         /* that the writer still takes in order */
    /* Samples and the clock differ a little by chance, and by the periods that are under way. */
    TOLERATED_PERCENT = 2,
    TOLERATED_PERIODS = 4,
};

int64_t tm_unsampled_read_clock(const struct tm_unsampled *unsampled)
{
    int64_t reading = unsampled->has_clock ? tm_read_cpu_clock(unsampled->clock) : TM_UNKNOWN;
    return reading == TM_UNKNOWN ? 0 : reading - unsampled->clock_at_start;
}

static int64_t kernel_time_of_process(const struct tm_unsampled *self)
{
    struct tm_task_status status;
    return tm_read_task_status(self->threads->pid, 0, &status) ? status.kernel_time - self->kernel_at_start : 0;
}

void tm_unsampled_start(struct tm_unsampled *unsampled, int64_t now)
{
    unsampled->has_clock = clock_getcpuclockid((pid_t)unsampled->threads->pid, &unsampled->clock) == 0;
    unsampled->clock_at_start = tm_unsampled_read_clock(unsampled);
    unsampled->kernel_at_start = kernel_time_of_process(unsampled);
    unsampled->last_update = now;
    unsampled->next_update = now + SHORTEST_INTERVAL;
}

/* Writes the whole periods of `amount` as samples, spread over the time before `now`, and returns their sum. */
static int64_t write_samples(struct tm_unsampled *self, enum tm_stand_in frame, uint32_t tid, int64_t amount,
                             int64_t now)
{
    int64_t count = amount / self->period;
    if (count <= 0)
        return 0;
    uint64_t address = tm_native_names_stand_in(self->names, frame);
    int64_t step = TM_MIN(now - self->last_update, OLDEST_SAMPLE) / count;
    struct tm_recorded_sample sample = {.period = self->period, .tid = tid, .addresses = &address, .count = 1};
    for (int64_t left = count; left--;) {
        sample.time = now - left * step;
        tm_trace_writer_add_sample(self->threads->writer, &sample);
    }
    if (tid == TM_THREAD_ID_LIMIT && !self->has_named_rest) {
        self->has_named_rest = true;
        tm_trace_writer_add_thread_name(self->threads->writer, 0, tid, "[any thread]");
    }
    self->written += count * self->period;
    if (frame == TM_STAND_IN_KERNEL)
        self->written_of_kernel += count * self->period;
    return count * self->period;
}

static void write_kernel_time_of_threads(struct tm_unsampled *self, int64_t now)
{
    TM_EACH(struct tm_sampled_thread, thread, &self->threads->list) {
        struct tm_task_status status;
        if (tm_read_task_status(self->threads->pid, (uint32_t)thread->tid, &status))
            thread->kernel_time +=
                write_samples(self, TM_STAND_IN_KERNEL, thread->own_tid, status.kernel_time - thread->kernel_time, now);
    }
}

void tm_unsampled_update(struct tm_unsampled *unsampled, int64_t spent, int64_t sampled, bool is_last)
{
    int64_t now = tm_monotonic_now();
    if (!is_last && now < unsampled->next_update)
        return;
    int64_t in_kernel = unsampled->lacks_kernel ? kernel_time_of_process(unsampled) : 0;
    if (in_kernel > unsampled->written_of_kernel)
        write_kernel_time_of_threads(unsampled, now);
    /* The rest belongs to no thread that is known. A live thread's share may still come, unless this is the end. */
    int64_t threads = (int64_t)unsampled->threads->list.count;
    int64_t under_way = is_last ? 0 : TM_MAX(threads, TOLERATED_PERIODS) * unsampled->period;
    int64_t rest = spent - sampled - unsampled->written - under_way;
    if (rest > spent / 100 * TOLERATED_PERCENT) {
        int64_t rest_in_kernel = TM_MIN(rest, in_kernel - unsampled->written_of_kernel);
        rest -= write_samples(unsampled, TM_STAND_IN_KERNEL, TM_THREAD_ID_LIMIT, rest_in_kernel, now);
        write_samples(unsampled, TM_STAND_IN_UNSAMPLED, TM_THREAD_ID_LIMIT, rest, now);
    }
    unsampled->last_update = now;
    unsampled->next_update = now + TM_MAX(SHORTEST_INTERVAL, threads * INTERVAL_PER_THREAD);
}
