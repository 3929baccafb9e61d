/* traits.h: what a kind of recording gives. Its decoder declares this, so that no other code asks for the format. */
#pragma once

#include <stdbool.h>

/* The family of tools that made a recording. Advice on how to record again names a tool of the same family. */
enum tm_recorder {
    TM_RECORDER_EVENTPIPE,     /* dotnet-trace collect, dotnet-gcdump, or the runtime itself */
    TM_RECORDER_COLLECT_LINUX, /* dotnet-trace collect-linux */
    TM_RECORDER_ETW,           /* PerfView, WPR or Visual Studio */
    TM_RECORDER_PERF,          /* Linux perf, or perfcollect */
    TM_RECORDER_TRACEMILL,     /* tracemill record, or watch --save */
};

struct tm_traits {
    enum tm_recorder recorder;
    bool ordered_events; /* Events come in time order, so watermarks are not needed. */
    bool windows_images; /* Native code lies in PE images, which PDB files name. There are no perf maps. */
    bool thread_names;   /* The recording lists the threads with their names. */
    bool rundown;        /* The runtime lists its methods when the recording is stopped cleanly. */
};

/* Whether the Linux kernel took the stacks, which then have its frames and those of native code. */
static inline bool tm_has_linux_stacks(const struct tm_traits *traits)
{
    return traits->recorder == TM_RECORDER_COLLECT_LINUX || traits->recorder == TM_RECORDER_PERF;
}
