#include "profiles/event_recipe.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "event/catalog.h"
#include "event/keywords.h"
#include "profiles/builder.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
#define EVERY_KEYWORD UINT64_MAX
enum { NAMING_KEYWORDS = 0x18 }; /* modules and methods, for code that is unloaded before the rundown */
enum { VERBOSE = 5, LAST_KERNEL_HOOK = 0x1FFF };

struct recipe {
    const char *provider; /* NULL if it is not known */
    struct tm_event_demand demand;
    const char *arguments; /* with their colon, or empty */
};

static bool matches_known_event(struct tm_pool *pool, const char *provider, uint32_t id, const char *pattern)
{
    struct tm_event_type type = {.provider = provider, .name = "", .id = id};
    tm_classify(pool, &type);
    return !tm_starts_with(type.name, "EventID(") && tm_event_matches(&type, pattern);
}

static bool matches_kernel_event(struct tm_pool *pool, const char *pattern)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    bool matches = false;
    for (uint32_t hook = 0; hook <= LAST_KERNEL_HOOK && !matches; hook++)
        matches = matches_known_event(scratch, TM_KERNEL_PROVIDER, hook, pattern);
    tm_pool_destroy(scratch);
    return matches;
}

/* The runtime knows a provider only by its exact name, which a trace may have. `summary` may be NULL. */
static const char *spell_provider(const struct tm_summary *summary, const char *typed)
{
    if (summary)
        TM_EACH(const struct tm_event_count, count, &summary->counts)
            if (fnmatch(typed, count->provider, FNM_CASEFOLD) == 0)
                return count->provider;
    return typed;
}

static struct recipe find_recipe(struct tm_pool *pool, const struct tm_summary *summary, const char *pattern)
{
    struct tm_event_demand demand = tm_runtime_demand(pool, pattern);
    if (demand.level) {
        demand.keywords |= NAMING_KEYWORDS;
        return (struct recipe){.provider = TM_RUNTIME_PROVIDER, .demand = demand, .arguments = ""};
    }
    /* An EventSource declares its keywords only once it is on, so all are asked for. */
    struct recipe recipe = {.demand = {.keywords = EVERY_KEYWORD, .level = VERBOSE}, .arguments = ""};
    if (matches_known_event(pool, TM_SAMPLER_PROVIDER, 0, pattern)) {
        recipe.provider = TM_SAMPLER_PROVIDER;
        return recipe;
    }
    const char *provider = spell_provider(summary, tm_copy(pool, pattern, strcspn(pattern, "/")));
    bool is_plain_name = *provider && !provider[strspn(provider, NAME_CHARACTERS)];
    /* Some of the runtime's keywords force a collection, so they are never all turned on. */
    if (is_plain_name && strcasecmp(provider, TM_RUNTIME_PROVIDER) != 0)
        recipe.provider = provider;
    if (tm_ends_with(pattern, "/EventCounters"))
        recipe.arguments = ":EventCounterIntervalSec=1";
    return recipe;
}

static const char *spell_recipe(struct tm_pool *pool, struct recipe recipe)
{
    return tm_format(pool, "%s:0x%" PRIX64 ":%" PRIu32 "%s", recipe.provider, recipe.demand.keywords,
                     recipe.demand.level, recipe.arguments);
}

const char *tm_event_providers(struct tm_pool *pool, const char *pattern)
{
    struct recipe recipe = find_recipe(pool, NULL, pattern);
    return recipe.provider ? spell_recipe(pool, recipe) : NULL;
}

static const char *advise_perfview(struct tm_pool *pool, struct recipe recipe)
{
    recipe.arguments = tm_format(pool, "%s%s@StacksEnabled=true", recipe.arguments, *recipe.arguments ? ";" : ":");
    return tm_format(pool, "PerfView collect \"/Providers=%s\"", spell_recipe(pool, recipe));
}

/* `record` has no trace to look in, so it gets the provider as the runtime spells it. */
static const char *advise_record(struct tm_pool *pool, struct recipe recipe, const char *pattern)
{
    const char *own = find_recipe(pool, NULL, pattern).provider;
    if (!own || strcmp(own, recipe.provider) != 0)
        pattern = tm_format(pool, "%s%s", recipe.provider, pattern + strcspn(pattern, "/"));
    if (strpbrk(pattern, ",'"))
        return tm_providers_command(pool, spell_recipe(pool, recipe), TM_TOOL_TRACEMILL);
    const char *quote = pattern[strspn(pattern, NAME_CHARACTERS "/")] ? "'" : "";
    return tm_format(pool, "tracemill record PID -p %s" TM_EVENT_PROFILE "%s%s", quote, pattern, quote);
}

const char *tm_event_recording_advice(const struct tm_profile_context *context, const char *pattern)
{
    struct tm_pool *pool = context->result->pool;
    bool is_etw = context->tool == TM_TOOL_PERFVIEW;
    if (is_etw && !tm_runtime_demand(pool, pattern).level && matches_kernel_event(pool, pattern))
        return "PerfView collect /KernelEvents=Verbose";
    if (context->tool == TM_TOOL_PERF && !tm_runtime_demand(pool, pattern).level)
        return "perf record -g -e EVENT -p PID, with an event that `perf list` shows";
    struct recipe recipe = find_recipe(pool, &context->result->summary, pattern);
    if (!recipe.provider)
        return TM_UNCLEAR_EVENT_ADVICE;
    if (is_etw && strcmp(recipe.provider, TM_SAMPLER_PROVIDER) != 0)
        return advise_perfview(pool, recipe);
    if (is_etw || context->tool == TM_TOOL_DOTNET_TRACE)
        return tm_providers_command(pool, spell_recipe(pool, recipe), context->tool);
    return advise_record(pool, recipe, pattern);
}
