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

bool tm_process_usage_parse(const struct tm_event *event, struct tm_process_usage *usage)
{
    struct tm_cursor in = tm_payload(event);
    usage->cpu = read_figure(&in);
    usage->resident_bytes = read_figure(&in);
    usage->recorder_cpu = read_figure(&in);
    return !in.failed;
}
