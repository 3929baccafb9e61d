/* recipe.h: the providers that say where requests spend their time, as dotnet-trace takes them. */
#pragma once

#include "event/async_profiler.h"

/* Kestrel's provider is left out on purpose: with it, activity ids repeat.
 * With the keywords 0, .NET 6 writes none of an EventSource's declared events. Each of them has the bits
 * 0xF00000000000. */
#define TM_LATENCY_PROVIDERS \
    "Microsoft-DotNETCore-SampleProfiler," \
    "Microsoft-Windows-DotNETRuntime:0x8000002C019:5," \
    "System.Threading.Tasks.TplEventSource:0x1C3:5," TM_ASYNC_PROFILER_RECORDING "," \
    "Microsoft.AspNetCore.Hosting:0xF00000000000:4," \
    "System.Net.Http:0xF00000000000:4," \
    "Microsoft-Extensions-Logging:0x4:4:FilterSpecs=\"Microsoft.AspNetCore.Routing.EndpointMiddleware:Information;" \
    "Microsoft.AspNetCore.Routing.Matching.DfaMatcher:Debug\"," \
    "Microsoft-Diagnostics-DiagnosticSource:0x3:5:FilterAndPayloadSpecs=\"[AS]*\""

#define TM_LATENCY_COMMAND "dotnet-trace collect -p PID --providers '" TM_LATENCY_PROVIDERS "'"

/* Latency needs the runtime's samples of every thread. The kernel's samples, of running threads only, do not serve. */
#define TM_LATENCY_RECIPE \
    { \
        .providers = TM_LATENCY_PROVIDERS, .command = TM_LATENCY_COMMAND, \
        .with_etw = "ETW does not sample waiting threads, so use " TM_LATENCY_COMMAND, \
        .with_linux = "collect-linux does not sample waiting threads, so use " TM_LATENCY_COMMAND \
    }
