/* clocks.h: the payloads in which the recorder stores what the kernel counted of a process. Each struct has the layout
 * of its payload. Times are in nanoseconds. */
#pragma once

#include "event/event.h"

/* How the clocks of the event's thread grew in the interval before the event. A clock that stands still has no events.
 * The thread id 0 stands for what threads used between their last readings and their ends. */
struct tm_thread_clock {
    int64_t interval;
    int64_t running, runnable; /* on a processor, and waiting for one */
};

struct tm_process_usage {
    int64_t cpu;            /* since the process started */
    int64_t resident_bytes; /* 0 once the process has exited */
    int64_t recorder_cpu;   /* since the recorder started */
};

/* False if the payload is short. No figure is negative. */
bool tm_thread_clock_parse(const struct tm_event *event, struct tm_thread_clock *clock);
bool tm_process_usage_parse(const struct tm_event *event, struct tm_process_usage *usage);
