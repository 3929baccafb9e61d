/* recipes.h: the one table of how to record each profile and topic. `watch` turns on a recipe's providers, and all
 * advice on recording gives its command. */
#pragma once

#include "base/pool.h"
#include "base/traits.h"

/* Advice for a warning, in which the recipe's providers would fill several lines. */
#define TM_WATCH_COMMAND(recipe) "tracemill watch PID -p " recipe " --save FILE"
#define TM_REQUESTS_ADVICE "record with `" TM_WATCH_COMMAND("latency") "`"

/* In each of these, `recipe` must be the name of a row: that of a profile, or "gc", "jit" or "suspensions". */

/* The providers, as dotnet-trace takes them. */
const char *tm_recipe_providers(const char *recipe);
/* A command line for a tool of the same family as `recorder`. */
const char *tm_recipe_command(struct tm_pool *pool, const char *recipe, enum tm_recorder recorder);

/* The dotnet-trace command that records a running process with any providers, in the manner of `recorder`. */
const char *tm_collect_command(struct tm_pool *pool, const char *providers, enum tm_recorder recorder);
