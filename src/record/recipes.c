#include "record/recipes.h"

#include <stdlib.h>

#include "base/text.h"
#include "event/async_profiler.h"
#include "event/catalog.h"

#define RUNTIME(keywords) TM_RUNTIME_PROVIDER ":" keywords
#define COLLECT "dotnet-trace collect -p PID"
#define COLLECT_LINUX "dotnet-trace collect-linux -p PID"
#define PERFVIEW "PerfView collect "
#define GCDUMP "dotnet-gcdump collect -p PID"

#define SAMPLES TM_SAMPLER_PROVIDER "," RUNTIME("0x80000020019:5")
#define HEAP_DUMP RUNTIME("0x1980001:5")
#define COMPILATIONS RUNTIME("0x18:5")
/* The keywords include threading, whose events give the managed ids of new threads. */
#define LOCK_OWNERS RUNTIME("0x14018:4")

/* Kestrel's provider is left out on purpose: with it, activity ids repeat.
 * With the keywords 0, .NET 6 writes none of an EventSource's declared events. Each of them has the bits
 * 0xF00000000000. */
#define REQUESTS \
    TM_SAMPLER_PROVIDER "," TM_RUNTIME_PROVIDER ":0x8000002C019:5," \
                        "System.Threading.Tasks.TplEventSource:0x1C3:5," TM_ASYNC_PROFILER_RECORDING "," \
                        "Microsoft.AspNetCore.Hosting:0xF00000000000:4," \
                        "System.Net.Http:0xF00000000000:4," \
                        "Microsoft-Extensions-Logging:0x4:4:FilterSpecs=\"Microsoft.AspNetCore.Routing." \
                        "EndpointMiddleware:Information;" \
                        "Microsoft.AspNetCore.Routing.Matching.DfaMatcher:Debug\"," \
                        "Microsoft-Diagnostics-DiagnosticSource:0x3:5:FilterAndPayloadSpecs=\"[AS]*\""
#define COLLECT_REQUESTS COLLECT " --providers '" REQUESTS "'"

static const struct recipe {
    const char *name, *providers;
    const char *command;    /* or NULL for dotnet-trace with those providers */
    const char *with_etw;   /* the command for those who record with ETW, or NULL if it is the same */
    const char *with_linux; /* likewise for collect-linux, where the kernel takes the samples */
    const char *with_perf;  /* and for perf, which knows nothing of the runtime's events */
} recipes[] = {
    {"cpu", SAMPLES, .with_etw = PERFVIEW, .with_linux = COLLECT_LINUX " --profile dotnet-common,cpu-sampling",
     .with_perf = "perf record -g -p PID"},
    {"wall", SAMPLES, .with_etw = PERFVIEW "/ThreadTime",
     .with_linux = "dotnet-trace collect-linux --profile thread-time,cpu-sampling",
     .with_perf = "perf record -g -e cpu-clock -e context-switches/period=1/ --switch-events -p PID"},
    {"alloc", RUNTIME("0x80000000019:5"), .with_etw = PERFVIEW "/DotNetAllocSampled"},
    {"live", RUNTIME("0x80001400019:5"), .with_etw = PERFVIEW "/DotNetAllocSampled"},
    {"heap", HEAP_DUMP, .command = GCDUMP,
     .with_etw = GCDUMP ", or for a native heap wpr -snapshotconfig heap and wpr -singlesnapshot heap"},
    {"retained", HEAP_DUMP, .command = GCDUMP},
    {"contention", RUNTIME("0x4018:4"), .with_etw = PERFVIEW},
    {"lock-holders", TM_SAMPLER_PROVIDER "," LOCK_OWNERS, .with_etw = "PerfView collect",
     .with_linux = COLLECT_LINUX " --profile cpu-sampling --providers " LOCK_OWNERS},
    {"waits", RUNTIME("0x40000000018:5")},
    {"exceptions", RUNTIME("0x8018:4"), .with_etw = PERFVIEW},
    {"gc-induced", RUNTIME("0x19:4"), .with_etw = PERFVIEW},
    /* Latency needs the runtime's samples of every thread. The kernel's, of running threads only, do not serve. */
    {"latency", REQUESTS, .command = COLLECT_REQUESTS,
     .with_etw = "ETW does not sample waiting threads, so use " COLLECT_REQUESTS,
     .with_linux = "collect-linux does not sample waiting threads, so use " COLLECT_REQUESTS},
    {"gc", RUNTIME("0x1:4"), .command = COLLECT " --profile gc-collect",
     .with_linux = COLLECT_LINUX " --profile gc-collect"},
    {"suspensions", RUNTIME("0x3:5"), .with_etw = PERFVIEW "/ClrEvents:Default+GCHandle"},
    {"jit", COMPILATIONS, .command = "dotnet-trace collect --providers " COMPILATIONS " -- PROGRAM",
     .with_etw = PERFVIEW "/ClrEvents:Default",
     .with_linux = "dotnet-trace collect-linux --providers " COMPILATIONS ", then start the program"},
};

static const struct recipe *recipe_named(const char *name)
{
    for (size_t i = 0; i < TM_COUNT(recipes); i++)
        if (strcmp(recipes[i].name, name) == 0)
            return &recipes[i];
    abort();
}

const char *tm_recipe_providers(const char *recipe)
{
    return recipe_named(recipe)->providers;
}

const char *tm_recipe_command(struct tm_pool *pool, const char *recipe, enum tm_recorder recorder)
{
    const struct recipe *row = recipe_named(recipe);
    if (recorder == TM_RECORDER_ETW && row->with_etw)
        return row->with_etw;
    if (recorder == TM_RECORDER_COLLECT_LINUX && row->with_linux)
        return row->with_linux;
    if (recorder == TM_RECORDER_PERF && row->with_perf)
        return row->with_perf;
    return row->command ? row->command : tm_collect_command(pool, row->providers, recorder);
}

const char *tm_collect_command(struct tm_pool *pool, const char *providers, enum tm_recorder recorder)
{
    return tm_format(pool, "%s --providers %s", recorder == TM_RECORDER_COLLECT_LINUX ? COLLECT_LINUX : COLLECT,
                     providers);
}
