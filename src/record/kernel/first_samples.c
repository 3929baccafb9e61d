#include "record/kernel/first_samples.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "io/source.h"
#include "record/tasks.h"

/* Opening one takes some 20 µs. The kernel's timer is not exact for shorter delays. */
enum { MOST_EVENTS = 8192, SHORTEST_DELAY = 50000 };

struct delay {
    uint64_t event_id, nanoseconds;
};

/* Steps of the golden ratio spread any run of numbers evenly over the period. */
static uint64_t delay_of(uint32_t number, uint64_t period)
{
    uint32_t fraction = (number + 1) * UINT32_C(0x9E3779B9);
    return TM_MAX(period * fraction >> 32, SHORTEST_DELAY);
}

/* False if no more can be had. */
static bool attach_one(struct tm_first_samples *self, struct tm_pool *events_pool, const struct perf_event_attr *event,
                       uint32_t tid, const struct tm_ring *ring)
{
    int fd = tm_open_perf_event(event, tid, (int)ring->processor);
    if (fd < 0)
        return errno == ESRCH;
    tm_close_with(events_pool, fd);
    uint64_t id = 0;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
        return false;
    struct delay *delay = tm_table_put(&self->delays, &id);
    delay->nanoseconds = event->sample_period;
    return ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) == 0 && self->delays.count < MOST_EVENTS;
}

struct tm_first_samples tm_first_samples_attach(struct tm_pool *pool, const struct perf_event_attr *event,
                                                struct tm_pool *events_pool, uint32_t pid, const tm_ring_list *rings)
{
    struct perf_event_attr once = *event;
    once.disabled = true;
    once.inherit = once.inherit_thread = false;
    once.mmap = once.mmap2 = once.comm = once.comm_exec = once.task = false;
    once.sample_type |= PERF_SAMPLE_READ;
    once.read_format = PERF_FORMAT_ID;
    struct tm_first_samples self = {.attribute =
                                        tm_perf_attribute_parse((struct tm_span){(const uint8_t *)&once, sizeof once}),
                                    .delays = tm_table_make(pool, sizeof(uint64_t), sizeof(struct delay))};
    tm_ids tids = {0};
    /* A command that has just been forked gains nothing, and its threads switch faster if all their events are
     * inherited. */
    if (!tm_list_threads(pool, pid, &tids) || tids.count == 1)
        return self;
    /* The newest come first, since in a pool they do the least. */
    for (size_t i = tids.count; i--;) {
        TM_EACH(const struct tm_ring, ring, rings) {
            once.sample_period = delay_of(self.delays.count, event->sample_period);
            if (!attach_one(&self, events_pool, &once, tids.at[i], ring))
                return self;
        }
    }
    return self;
}

bool tm_is_first_sample(const struct tm_first_samples *first, uint64_t event_id)
{
    return tm_table_find(&first->delays, &event_id) != NULL;
}

bool tm_first_sample_parse(const struct tm_first_samples *first, struct tm_span body,
                           struct tm_perf_sample_record *sample)
{
    if (!tm_perf_sample_parse(&first->attribute, body, sample))
        return false;
    struct tm_cursor in = tm_cursor_over(sample->counts, 0);
    struct tm_perf_count count;
    const struct delay *delay =
        tm_perf_count_next(&first->attribute, &in, &count) ? tm_table_find(&first->delays, &count.id) : NULL;
    return delay && count.value < 2 * delay->nanoseconds;
}
