/* recording_tool.h: which tool advice on recording names. */
#pragma once

#include "base/text.h"
#include "base/traits.h"

enum tm_tool {
    TM_TOOL_TRACEMILL,
    TM_TOOL_DOTNET_TRACE, /* on the systems where tracemill cannot record */
    TM_TOOL_PERFVIEW,
    TM_TOOL_PERF, /* for what perf gives too, since its recordings need not be of .NET; otherwise tracemill */
};

/* For those who have a trace from `recorder`. `system` starts with its operating system, or is NULL if not known. */
static inline enum tm_tool tm_tool_for(enum tm_recorder recorder, const char *system)
{
    if (recorder == TM_RECORDER_ETW)
        return TM_TOOL_PERFVIEW;
    if (recorder == TM_RECORDER_PERF)
        return TM_TOOL_PERF;
    return !system || tm_starts_with(system, "Linux") ? TM_TOOL_TRACEMILL : TM_TOOL_DOTNET_TRACE;
}
