/* recipes.h: the one table of how to record each profile and topic. `record` and `watch` turn on a recipe's providers,
 * and all advice on recording gives its command. */
#pragma once

#include "base/pool.h"
#include "base/recording_tool.h"

enum tm_recipe_id {
    TM_RECIPE_CPU,
    TM_RECIPE_ALLOC,
    TM_RECIPE_CONTENTION,
    TM_RECIPE_EXCEPTIONS,
    TM_RECIPE_GC,
    TM_RECIPE_GC_INDUCED,
    TM_RECIPE_JIT,
    TM_RECIPE_COUNTERS,
    TM_RECIPE_WALL,
    TM_RECIPE_LATENCY,
    TM_RECIPE_LIVE,
    TM_RECIPE_WAITS,
    TM_RECIPE_HEAP,
    TM_RECIPE_RETAINED,
    TM_RECIPE_LOCK_HOLDERS,
    TM_RECIPE_SUSPENSIONS,
    TM_RECIPES
};

struct tm_recipe {
    const char *name;      /* as `record -p` takes it */
    const char *providers; /* as dotnet-trace takes them; they are enough by themselves */
    bool is_default;       /* `record` gives this without being asked */
    bool is_snapshot;      /* the providers force a collection, which dumps the heap */
    bool is_of_start_up;   /* most of it happens while a program starts */
    /* The commands of other tools. NULL stands for dotnet-trace with the providers, and under perf for `record`. */
    const char *with_dotnet_tool, *with_etw, *with_perf;
};

extern const struct tm_recipe tm_recipes[TM_RECIPES];

/* Ignores case. NULL if there is none. */
const struct tm_recipe *tm_recipe_named(const char *name);
/* The providers that `record` always turns on. The runtime's sampler is not among them. */
const char *tm_default_providers(void);

const char *tm_recipe_command(struct tm_pool *pool, enum tm_recipe_id recipe, enum tm_tool tool);
/* The command that records a program from its start. */
const char *tm_launch_command(struct tm_pool *pool, enum tm_recipe_id recipe, enum tm_tool tool);
/* The command that records a running process with any providers. */
const char *tm_providers_command(struct tm_pool *pool, const char *providers, enum tm_tool tool);
