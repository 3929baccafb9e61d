#include "record/recipes.h"

#include <strings.h>

#include "base/text.h"
#include "event/async_profiler.h"
#include "event/call_events.h"
#include "event/catalog.h"
#include "event/tasks.h"

#define RECORD "tracemill record"
#define COLLECT "dotnet-trace collect"
#define PERFVIEW "PerfView collect"
#define GCDUMP "dotnet-gcdump collect -p PID"

/* Nearly every set has the keywords for compiling and loading, 0x18, so that code that is unloaded keeps its name.
 * A set that gives allocation ticks also has 0x80000000000. From .NET 10 that gives random samples in their place, and
 * older runtimes ignore it. */
#define RUNTIME(keywords) TM_RUNTIME_PROVIDER ":" keywords
#define SAMPLES TM_SAMPLER_PROVIDER "," RUNTIME("0x80000020019:5")
#define HEAP_DUMP RUNTIME("0x1980001:5")
#define COUNTERS "System.Runtime:0:4:EventCounterIntervalSec=1"

/* Allocation samples 0x80000000000, IL maps 0x20000, threads and the pool 0x10000, exceptions 0x8000, contention
 * 0x4000, compilation 0x10, modules 0x8, assembly loads 0x4 and collections 0x1. Ticks and the names of methods need
 * level 5. */
#define DEFAULTS RUNTIME("0x8000003C01D:5") "," COUNTERS

/* Some databases, such as SQLite, have no spans, so EF Core's own events tell of their statements. */
#define EF_COMMAND(step) "\\nMicrosoft.EntityFrameworkCore/" TM_EF_COMMAND step ":-CommandId"
#define EF_COMMANDS \
    EF_COMMAND("Executing") ";Command.CommandText" EF_COMMAND("Executed") EF_COMMAND("Error") EF_COMMAND("Canceled")
/* These tell a WebSocket from a slow request. */
#define HTTP_REQUEST(step) "\\nMicrosoft.AspNetCore/Microsoft.AspNetCore.Hosting.HttpRequestIn." step
#define UPGRADES HTTP_REQUEST("Start") ":-Features.IsUpgradableRequest" HTTP_REQUEST("Stop") ":-Features.IsUpgraded"
/* Without the `-`, the runtime would format some thirty properties of every span, twice. The tags hold statements,
 * routes and hosts. Starts and stops cannot have different fields, since only one line for `*` takes effect. */
#define SPANS \
    "Microsoft-Diagnostics-DiagnosticSource:0x2:4:" \
    "FilterAndPayloadSpecs=\"[AS]*:-SpanId;ParentSpanId;Kind;DisplayName;TagObjects" EF_COMMANDS UPGRADES "\""
/* Activity ids 0x80, the ends of continuations 0x40, and tasks with their waits 0x3. */
#define TASKS TM_TASK_PROVIDER ":0xC3:5," TM_ASYNC_PROFILER_RECORDING
#define ROUTES \
    "Microsoft-Extensions-Logging:0x4:4:FilterSpecs=\"Microsoft.AspNetCore.Routing.EndpointMiddleware:Information;" \
    "Microsoft.AspNetCore.Routing.Matching.DfaMatcher:Debug\""
/* Kestrel's provider is left out on purpose: with it, activity ids repeat.
 * With the keywords 0, .NET 6 writes none of an EventSource's declared events. Each of them has the bits
 * 0xF00000000000. */
#define HTTP "Microsoft.AspNetCore.Hosting:0xF00000000000:4," TM_HTTP_CLIENT_PROVIDER ":0xF00000000000:4"
#define REQUESTS TM_SAMPLER_PROVIDER "," RUNTIME("0x8000002C019:5") "," TASKS "," HTTP "," ROUTES "," SPANS

const struct tm_recipe tm_recipes[TM_RECIPES] = {
    [TM_RECIPE_CPU] = {"cpu", SAMPLES, .is_default = true, .with_etw = PERFVIEW, .with_perf = "perf record -g -p PID"},
    [TM_RECIPE_ALLOC] = {"alloc", RUNTIME("0x80000000019:5"), .is_default = true,
                         .with_etw = PERFVIEW " /DotNetAllocSampled"},
    [TM_RECIPE_CONTENTION] = {"contention", RUNTIME("0x4018:4"), .is_default = true, .with_etw = PERFVIEW},
    [TM_RECIPE_EXCEPTIONS] = {"exceptions", RUNTIME("0x8018:4"), .is_default = true, .with_etw = PERFVIEW},
    [TM_RECIPE_GC] = {"gc", RUNTIME("0x1:4"), .is_default = true,
                      .with_dotnet_tool = COLLECT " -p PID --profile gc-collect",
                      .with_etw = PERFVIEW " /GCCollectOnly"},
    [TM_RECIPE_GC_INDUCED] = {"gc-induced", RUNTIME("0x19:4"), .is_default = true, .with_etw = PERFVIEW},
    [TM_RECIPE_JIT] = {"jit", RUNTIME("0x18:5"), .is_default = true, .is_of_start_up = true,
                       .with_etw = PERFVIEW " /ClrEvents:Default"},
    [TM_RECIPE_COUNTERS] = {"counters", COUNTERS, .is_default = true},
    [TM_RECIPE_WALL] = {"wall", SAMPLES, .with_etw = PERFVIEW " /ThreadTime",
                        .with_perf =
                            "perf record -g -e cpu-clock -e context-switches/period=1/ --switch-events -p PID"},
    /* Latency needs the runtime's samples of every thread. The kernel's, of running threads only, do not serve. */
    [TM_RECIPE_LATENCY] = {"latency", REQUESTS,
                           .with_etw = "ETW does not sample waiting threads, so use " COLLECT
                                       " -p PID --providers '" REQUESTS "'"},
    [TM_RECIPE_LIVE] = {"live", RUNTIME("0x80001400019:5"), .with_etw = PERFVIEW " /DotNetAllocSampled"},
    [TM_RECIPE_WAITS] = {"waits", RUNTIME("0x40000000018:5")},
    [TM_RECIPE_HEAP] = {"heap", HEAP_DUMP, .is_snapshot = true, .with_dotnet_tool = GCDUMP,
                        .with_etw =
                            GCDUMP ", or for a native heap wpr -snapshotconfig heap and wpr -singlesnapshot heap"},
    [TM_RECIPE_RETAINED] = {"retained", HEAP_DUMP, .is_snapshot = true, .with_dotnet_tool = GCDUMP},
    /* A holder may sleep, so the runtime's sampler is needed. Threading gives the managed ids of new threads. */
    [TM_RECIPE_LOCK_HOLDERS] = {"lock-holders", TM_SAMPLER_PROVIDER "," RUNTIME("0x14018:4"), .with_etw = PERFVIEW},
    [TM_RECIPE_SUSPENSIONS] = {"suspensions", RUNTIME("0x3:5"), .with_etw = PERFVIEW " /ClrEvents:Default+GCHandle"},
};

const struct tm_recipe *tm_recipe_named(const char *name)
{
    for (const struct tm_recipe *recipe = tm_recipes; recipe < tm_recipes + TM_RECIPES; recipe++)
        if (strcasecmp(recipe->name, name) == 0)
            return recipe;
    return NULL;
}

const char *tm_default_providers(void)
{
    return DEFAULTS;
}

static bool is_on_linux(enum tm_tool tool)
{
    return tool == TM_TOOL_TRACEMILL || tool == TM_TOOL_PERF;
}

static const char *profile_option(struct tm_pool *pool, const struct tm_recipe *recipe)
{
    return recipe->is_default ? "" : tm_format(pool, " -p %s", recipe->name);
}

static const char *providers_option(struct tm_pool *pool, const char *providers)
{
    const char *quote = strchr(providers, '"') ? "'" : "";
    return tm_format(pool, " --providers %s%s%s", quote, providers, quote);
}

const char *tm_recipe_command(struct tm_pool *pool, enum tm_recipe_id recipe, enum tm_tool tool)
{
    const struct tm_recipe *row = &tm_recipes[recipe];
    if (tool == TM_TOOL_PERFVIEW && row->with_etw)
        return row->with_etw;
    if (tool == TM_TOOL_PERF && row->with_perf)
        return row->with_perf;
    if (row->is_of_start_up)
        return tm_launch_command(pool, recipe, tool);
    if (is_on_linux(tool))
        return tm_format(pool, RECORD " PID%s", profile_option(pool, row));
    return row->with_dotnet_tool ? row->with_dotnet_tool : tm_providers_command(pool, row->providers, tool);
}

const char *tm_launch_command(struct tm_pool *pool, enum tm_recipe_id recipe, enum tm_tool tool)
{
    const struct tm_recipe *row = &tm_recipes[recipe];
    if (is_on_linux(tool))
        return tm_format(pool, RECORD "%s -- COMMAND", profile_option(pool, row));
    return tm_format(pool, COLLECT "%s -- COMMAND", providers_option(pool, row->providers));
}

const char *tm_providers_command(struct tm_pool *pool, const char *providers, enum tm_tool tool)
{
    return tm_format(pool, "%s%s", is_on_linux(tool) ? RECORD " PID" : COLLECT " -p PID",
                     providers_option(pool, providers));
}
