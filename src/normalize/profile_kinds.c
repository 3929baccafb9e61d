#include "normalize/profile_kinds.h"

#include <strings.h>

#include "base/text.h"
#include "event/catalog.h"

#define SAMPLER "Microsoft-DotNETCore-SampleProfiler"
/* Every set has the keywords for compiling and loading, 0x18, so that code that is unloaded keeps its name. */
#define RUNTIME(keywords) TM_RUNTIME_PROVIDER ":" keywords

const struct tm_profile_kind tm_profile_kinds[] = {
    {.name = "cpu",
     .summary = "samples of running code",
     .count = {"samples", "count"},
     .weight = {"cpu", "nanoseconds"},
     .period = {"cpu", "nanoseconds"},
     .origins = {TM_FROM_CPU_SAMPLES, TM_FROM_THREAD_SAMPLES},
     .by_default = true,
     .providers = SAMPLER "," RUNTIME("0x20019:5")},
    {.name = "alloc",
     .summary = "allocated bytes, by stack and type",
     .count = {"alloc_objects", "count"},
     .weight = {"alloc_space", "bytes"},
     .period = {"space", "bytes"},
     .origins = {TM_FROM_TICKS, TM_FROM_RANDOM_SAMPLES, TM_FROM_OBJECT_SAMPLES},
     .by_default = true,
     .providers = RUNTIME("0x19:5"),
     .perfview = "/DotNetAllocSampled"},
    {.name = "contention",
     .summary = "time spent waiting for locks",
     .count = {"contentions", "count"},
     .weight = {"delay", "nanoseconds"},
     .period = {"contentions", "count"},
     .origins = {TM_FROM_CONTENTION},
     .by_default = true,
     .providers = RUNTIME("0x4018:4")},
    {.name = "waits",
     .summary = "time spent on wait handles, as in Task.Wait (.NET 9 and later)",
     .count = {"waits", "count"},
     .weight = {"delay", "nanoseconds"},
     .period = {"waits", "count"},
     .origins = {TM_FROM_WAITS},
     .by_default = true,
     .providers = RUNTIME("0x40000000018:5")},
    {.name = "exceptions",
     .summary = "throws, by stack and type",
     .count = {"exceptions", "count"},
     .period = {"exceptions", "count"},
     .origins = {TM_FROM_THROWS},
     .by_default = true,
     .providers = RUNTIME("0x8018:4")},
    {.name = "wall",
     .summary = "samples of every thread, running or waiting",
     .count = {"samples", "count"},
     .weight = {"wall", "nanoseconds"},
     .period = {"wall", "nanoseconds"},
     .origins = {TM_FROM_THREAD_SAMPLES, TM_FROM_SWITCHES},
     .by_default = true,
     .perfview = "/ThreadTime",
     .providers = SAMPLER "," RUNTIME("0x20019:5")},
    {.name = "gc-induced",
     .summary = "pauses of the collections that the program asked for",
     .count = {"collections", "count"},
     .weight = {"pause", "nanoseconds"},
     .period = {"collections", "count"},
     .origins = {TM_FROM_INDUCED_GC},
     .providers = RUNTIME("0x19:4")},
    {.name = TM_EVENT_PROFILE "PROVIDER/NAME",
     .summary = "any one kind of event, by stack",
     .count = {"events", "count"},
     .period = {"events", "count"},
     .origins = {TM_FROM_EVENTS}},
    {0},
};

const struct tm_profile_kind *tm_profile_kind_named(const char *name)
{
    size_t prefix = strlen(TM_EVENT_PROFILE);
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++)
        if (kind->origins[0] == TM_FROM_EVENTS ? strncasecmp(name, TM_EVENT_PROFILE, prefix) == 0 && name[prefix]
                                               : strcasecmp(name, kind->name) == 0)
            return kind;
    return NULL;
}

const char *tm_recording_command(struct tm_pool *pool, const struct tm_profile_kind *kind, const char *name,
                                 bool windows)
{
    if (windows && kind->providers && !strstr(kind->providers, ":0x40000000018"))
        return tm_format(pool, "PerfView collect %s", kind->perfview ? kind->perfview : "");
    const char *providers = kind->providers ? kind->providers : name + strlen(TM_EVENT_PROFILE);
    return tm_format(pool, "dotnet-trace collect -p PID --providers %.*s", (int)strcspn(providers, "/"), providers);
}

const char *tm_profile_kind_names(struct tm_pool *pool)
{
    struct tm_text list = {.pool = pool};
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++)
        tm_put_item(&list, kind->name);
    return tm_text_string(&list);
}
