#include "profiles/kinds.h"

#include <strings.h>

#include "base/text.h"
#include "profiles/allocations.h"
#include "profiles/builder.h"
#include "profiles/cpu/builder.h"
#include "profiles/heaps.h"
#include "profiles/latency/builder.h"

enum { TELLING_BYTES = 10000000, TELLING_NANOSECONDS = 100000000, TELLING_THROWS = 20 };

const struct tm_profile_kind tm_profile_kinds[] = {
    {.name = "cpu",
     .recipe = TM_RECIPE_CPU,
     .summary = "processor time, from kernel samples or estimated from thread samples",
     .count = {"samples", "count"},
     .weight = {"cpu", "nanoseconds"},
     .period = {"cpu", "nanoseconds"},
     .origins = {TM_FROM_CPU_SAMPLES, TM_FROM_THREAD_SAMPLES},
     .by_default = true,
     .is_present = tm_has_cpu,
     .was_asked_for = tm_has_cpu,
     .build = tm_build_cpu},
    {.name = "alloc",
     .recipe = TM_RECIPE_ALLOC,
     .summary = "allocated bytes, by stack and type",
     .count = {"alloc_objects", "count"},
     .weight = {"alloc_space", "bytes"},
     .period = {"space", "bytes"},
     .origins = {TM_FROM_RANDOM_SAMPLES, TM_FROM_TICKS, TM_FROM_OBJECT_SAMPLES, TM_FROM_PROFILER, TM_FROM_NATIVE_HEAP},
     .by_default = true,
     .telling_total = TELLING_BYTES,
     .is_of_allocations = true,
     .is_present = tm_has_totals,
     .was_asked_for = tm_alloc_was_asked_for,
     .build = tm_build_alloc},
    {.name = "contention",
     .recipe = TM_RECIPE_CONTENTION,
     .summary = "time spent waiting for locks",
     .never_happened = "no thread waited for a lock",
     .count = {"contentions", "count"},
     .weight = {"delay", "nanoseconds"},
     .period = {"contentions", "count"},
     .origins = {TM_FROM_CONTENTION},
     .by_default = true,
     .telling_total = TELLING_NANOSECONDS,
     .detail_needs = TM_NEED_LOCK_HOLDERS | TM_NEED_HELD_WAITS,
     .is_present = tm_has_totals,
     .build = tm_build_contention},
    {.name = "lock-holders",
     .recipe = TM_RECIPE_LOCK_HOLDERS,
     .summary = "time spent waiting for locks, by the stack that held them (.NET 8 and later)",
     .count = {"contentions", "count"},
     .weight = {"delay", "nanoseconds"},
     .period = {"contentions", "count"},
     .origins = {TM_FROM_LOCK_HOLDERS},
     .needs = TM_NEED_LOCK_HOLDERS,
     .is_present = tm_has_lock_holders,
     .build = tm_build_lock_holders},
    {.name = "waits",
     .recipe = TM_RECIPE_WAITS,
     .summary = "time spent on wait handles, as in Task.Wait (.NET 9 and later)",
     .never_happened = "no thread waited on a handle",
     .count = {"waits", "count"},
     .weight = {"delay", "nanoseconds"},
     .period = {"waits", "count"},
     .origins = {TM_FROM_WAITS},
     .by_default = true,
     .telling_total = TELLING_NANOSECONDS,
     .is_present = tm_has_totals,
     .build = tm_build_from_totals},
    {.name = "exceptions",
     .recipe = TM_RECIPE_EXCEPTIONS,
     .summary = "throws, by stack and type",
     .never_happened = "nothing was thrown",
     .count = {"exceptions", "count"},
     .period = {"exceptions", "count"},
     .origins = {TM_FROM_THROWS},
     .by_default = true,
     .telling_total = TELLING_THROWS,
     .detail_needs = TM_NEED_MESSAGES,
     .is_present = tm_has_totals,
     .build = tm_build_exceptions},
    {.name = "heap",
     .recipe = TM_RECIPE_HEAP,
     .summary = "a heap snapshot: objects by type, or native blocks by stack",
     .count = {"inuse_objects", "count"},
     .weight = {"inuse_space", "bytes"},
     .period = {"space", "bytes"},
     .origins = {TM_FROM_SNAPSHOT, TM_FROM_LIVE_NATIVE_HEAP},
     .by_default = true,
     .needs = TM_NEED_SNAPSHOTS,
     .is_present = tm_has_heap,
     .was_asked_for = tm_has_snapshot,
     .build = tm_build_heap,
     .may_be_empty = tm_has_snapshot},
    {.name = "wall",
     .recipe = TM_RECIPE_WALL,
     .summary = "samples of every thread, running or waiting",
     .count = {"samples", "count"},
     .weight = {"wall", "nanoseconds"},
     .period = {"wall", "nanoseconds"},
     .origins = {TM_FROM_THREAD_SAMPLES, TM_FROM_SWITCHES},
     .by_default = true,
     .is_present = tm_has_totals,
     .build = tm_build_wall},
    {.name = "live",
     .recipe = TM_RECIPE_LIVE,
     .summary = "sampled allocations that a collection found alive",
     .count = {"inuse_objects", "count"},
     .weight = {"inuse_space", "bytes"},
     .period = {"space", "bytes"},
     .origins = {TM_FROM_LIVE_RANDOM_SAMPLES, TM_FROM_LIVE_TICKS, TM_FROM_LIVE_OBJECT_SAMPLES, TM_FROM_LIVE_PROFILER,
                 TM_FROM_LIVE_NATIVE_HEAP},
     .needs = TM_NEED_LIVE,
     .is_of_allocations = true,
     .is_present = tm_has_live,
     .build = tm_build_live},
    {.name = "retained",
     .recipe = TM_RECIPE_RETAINED,
     .summary = "a managed heap snapshot, each object under the types that keep it alive",
     .count = {"inuse_objects", "count"},
     .weight = {"inuse_space", "bytes"},
     .period = {"space", "bytes"},
     .needs = TM_NEED_SNAPSHOTS,
     .is_present = tm_has_retained,
     .build = tm_build_retained,
     .may_be_empty = tm_has_managed_snapshot},
    {.name = "gc-induced",
     .recipe = TM_RECIPE_GC_INDUCED,
     .summary = "pauses of the collections that the program asked for",
     .never_happened = "the program asked for no collection",
     .count = {"collections", "count"},
     .weight = {"pause", "nanoseconds"},
     .period = {"collections", "count"},
     .origins = {TM_FROM_INDUCED_GC},
     .is_present = tm_has_totals,
     .build = tm_build_from_totals},
    {.name = "latency",
     .recipe = TM_RECIPE_LATENCY,
     .summary = "the elapsed time of requests, by logical stack",
     .count = {"intervals", "count"},
     .weight = {"latency", "nanoseconds"},
     .period = {"intervals", "count"},
     .needs = TM_NEED_REQUESTS | TM_NEED_LATENCY,
     .plan = tm_plan_latency,
     .is_present = tm_has_latency,
     .build = tm_build_latency},
    {.name = TM_EVENT_PROFILE "PROVIDER/NAME",
     .summary = "any one kind of event, by stack",
     .count = {"events", "count"},
     .period = {"events", "count"},
     .prefix = TM_EVENT_PROFILE,
     .plan = tm_plan_events,
     .is_present = tm_has_events,
     .build = tm_build_events},
    {0},
};

static bool answers_to(const struct tm_profile_kind *kind, const char *name)
{
    if (!kind->prefix)
        return strcasecmp(name, kind->name) == 0;
    size_t length = strlen(kind->prefix);
    return strncasecmp(name, kind->prefix, length) == 0 && name[length];
}

const struct tm_profile_kind *tm_profile_kind_named(const char *name)
{
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++)
        if (answers_to(kind, name))
            return kind;
    return NULL;
}

const char *tm_profile_kind_names(struct tm_pool *pool)
{
    struct tm_text list = {.pool = pool};
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++)
        tm_put_item(&list, kind->name);
    return tm_text_string(&list);
}

bool tm_has_kind(const struct tm_profile_context *context, const struct tm_profile_kind *kind)
{
    return kind->is_present(context, &(struct tm_selection){.kind = kind, .name = kind->name});
}

tm_strings tm_present_profiles(const struct tm_profile_context *context)
{
    tm_strings names = {0};
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++)
        if (!kind->prefix && tm_has_kind(context, kind))
            TM_PUSH(context->result->pool, &names, kind->name);
    return names;
}
