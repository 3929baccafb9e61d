#include "event/clocks.h"

static int64_t read_figure(struct tm_cursor *in)
{
    uint64_t figure = tm_read_u64(in);
    return figure > INT64_MAX ? INT64_MAX : (int64_t)figure;
}

bool tm_thread_clock_parse(const struct tm_event *event, struct tm_thread_clock *clock)
{
    struct tm_cursor in = tm_payload(event);
    clock->interval = read_figure(&in);
    clock->running = read_figure(&in);
    clock->runnable = read_figure(&in);
    return !in.failed;
}
