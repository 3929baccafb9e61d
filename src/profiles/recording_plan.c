#include "profiles/recording_plan.h"

#include <strings.h>

#include "event/catalog.h"
#include "profiles/advice.h"
#include "profiles/builder.h"
#include "profiles/event_recipe.h"

/* The runtime takes this memory only as it fills. It dumps a heap faster than anyone can read it. */
enum { BUFFER_MB = 256, SNAPSHOT_BUFFER_MB = 1024 };

const char *tm_recordable_names(struct tm_pool *pool)
{
    struct tm_text list = {.pool = pool};
    for (size_t i = 0; i < TM_RECIPES; i++)
        tm_put_item(&list, tm_recipes[i].name);
    tm_put_item(&list, TM_EVENT_PROFILE "PROVIDER/NAME");
    return tm_text_string(&list);
}

static bool refuse_name(struct tm_pool *pool, const char *name, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET, "--profile does not take '%s'; it takes %s", name,
                   tm_recordable_names(pool));
}

/* Adds the providers of one name to `specs`, unless the default or the snapshot's session has them. */
static bool add_profile(struct tm_pool *pool, const struct tm_recording_choice *choice, const char *name,
                        struct tm_recording_plan *plan, tm_strings *specs, struct tm_error *error)
{
    const struct tm_recipe *recipe = tm_recipe_named(name);
    if (recipe) {
        if (recipe->is_snapshot)
            plan->takes_snapshot = true;
        else if (!recipe->is_default)
            TM_PUSH(pool, specs, recipe->providers);
        return true;
    }
    const struct tm_profile_kind *kind = tm_profile_kind_named(name);
    if (!kind)
        return refuse_name(pool, name, error);
    const char *spec = tm_profile_providers(pool, kind, name);
    if (spec)
        TM_PUSH(pool, specs, spec);
    return spec || choice->providers.count ||
           tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET, "it is not known what turns on '%s'; " TM_UNCLEAR_EVENT_ADVICE,
                   name);
}

static bool has_sampler(const tm_providers *providers)
{
    TM_EACH(const struct tm_provider, provider, providers)
        if (strcasecmp(provider->name, TM_SAMPLER_PROVIDER) == 0)
            return true;
    return false;
}

bool tm_plan_recording(struct tm_pool *pool, const struct tm_recording_choice *choice, struct tm_recording_plan *plan,
                       struct tm_notes *notes, struct tm_error *error)
{
    *plan = (struct tm_recording_plan){.buffer_mb = BUFFER_MB, .snapshot_buffer_mb = SNAPSHOT_BUFFER_MB};
    tm_strings specs = {0};
    TM_PUSH(pool, &specs, tm_default_providers());
    if (!choice->has_kernel_samples)
        TM_PUSH(pool, &specs, TM_SAMPLER_PROVIDER);
    TM_EACH(const char *, list, &choice->profiles) {
        tm_strings names = {0};
        tm_split(pool, *list, ',', &names);
        if (!names.count)
            return refuse_name(pool, *list, error);
        TM_EACH(const char *, name, &names)
            if (!add_profile(pool, choice, *name, plan, &specs, error))
                return false;
    }
    /* These come last, so that the user's arguments for a provider replace a recipe's. */
    TM_EACH(const char *, spec, &choice->providers)
        TM_PUSH(pool, &specs, *spec);
    TM_EACH(const char *, spec, &specs)
        if (!tm_parse_providers(pool, *spec, &plan->providers, notes, error))
            return false;
    plan->samples_threads = has_sampler(&plan->providers);
    return !plan->takes_snapshot ||
           tm_parse_providers(pool, tm_recipes[TM_RECIPE_HEAP].providers, &plan->snapshot_providers, notes, error);
}
