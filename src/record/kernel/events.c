#include "record/kernel/events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/table.h"
#include "base/time_units.h"
#include "io/source.h"
#include "record/tasks.h"

/* With its other fields, a sample then takes less than a sixteenth of the usual ring. */
enum { STACK_COPY_SIZE = 31 << 10 };
enum { MOST_LISTINGS = 8, CLONE_NANOSECONDS = 2000000 };

/* 0, or why the kernel refuses such an event. */
static int refusal_of(const struct perf_event_attr *event)
{
    struct perf_event_attr idle = *event;
    idle.disabled = true;
    int fd = tm_open_perf_event(&idle, 0, -1);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

bool tm_choose_sampling_event(uint32_t rate, struct perf_event_attr *event, struct tm_error *error)
{
    *event = (struct perf_event_attr){.size = sizeof *event,
                                      .type = PERF_TYPE_SOFTWARE,
                                      .config = PERF_COUNT_SW_CPU_CLOCK,
                                      .sample_period = (uint64_t)TM_SECOND / rate,
                                      .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                     PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
                                                     PERF_SAMPLE_STACK_USER,
                                      .sample_regs_user = tm_unwind_register_mask(TM_THIS_MACHINE),
                                      .sample_stack_user = STACK_COPY_SIZE,
                                      .inherit = true,
                                      .inherit_thread = true,
                                      .exclude_hv = true,
                                      .mmap = true,
                                      .mmap2 = true,
                                      .comm = true,
                                      .comm_exec = true,
                                      .task = true,
                                      .sample_id_all = true,
                                      .use_clockid = true,
                                      .clockid = CLOCK_MONOTONIC};
    int refusal = refusal_of(event);
    /* Before Linux 5.13 children inherit the events too, and their records are passed over. */
    if (refusal == EINVAL) {
        event->inherit_thread = false;
        refusal = refusal_of(event);
    }
    if (refusal == EACCES || refusal == EPERM) {
        event->exclude_kernel = true;
        event->exclude_callchain_kernel = true;
        refusal = refusal_of(event);
    }
    return !refusal || tm_fail_perf_event(refusal, error);
}

/* 0, or an errno. */
static int attach_thread(struct tm_pool *pool, const struct perf_event_attr *event, uint32_t tid,
                         const tm_ring_list *rings)
{
    TM_EACH(const struct tm_ring, ring, rings) {
        int fd = tm_open_perf_event(event, tid, (int)ring->processor);
        if (fd < 0)
            return errno;
        tm_close_with(pool, fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return errno;
    }
    return 0;
}

/* A thread may be started by one that has no events yet, so the threads are listed until no new one shows. */
bool tm_attach_sampling_events(struct tm_pool *pool, const struct perf_event_attr *event, uint32_t pid,
                               const tm_ring_list *rings, struct tm_error *error)
{
    struct tm_table seen = tm_table_make(pool, sizeof(uint32_t), sizeof(uint32_t));
    tm_ids tids = {0};
    bool has_attached = false;
    for (int listing = 0; listing < MOST_LISTINGS; listing++) {
        if (!tm_list_threads(pool, pid, &tids) && errno != ENOENT && errno != ESRCH)
            return tm_fail_perf_event(errno, error);
        uint32_t seen_before = seen.count;
        TM_EACH(const uint32_t, tid, &tids) {
            if (tm_table_index(&seen, tid) < seen_before)
                continue;
            int refusal = attach_thread(pool, event, *tid, rings);
            if (refusal && refusal != ESRCH)
                return tm_fail_perf_event(refusal, error);
            has_attached |= !refusal;
        }
        if (seen.count == seen_before)
            break;
        /* A thread inherits a little before it shows in /proc. */
        nanosleep(&(struct timespec){.tv_nsec = CLONE_NANOSECONDS}, NULL);
    }
    return has_attached || tm_fail_perf_event(ESRCH, error);
}
