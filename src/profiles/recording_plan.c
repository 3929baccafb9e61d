#include "profiles/recording_plan.h"

#include "event/catalog.h"
#include "profiles/advice.h"
#include "profiles/builder.h"
#include "profiles/event_recipe.h"
#include "record/unused_events.h"

/* The runtime takes this memory only as it fills. It dumps a heap faster than anyone can read it. */
enum { BUFFER_MB = 256, SNAPSHOT_BUFFER_MB = 1024 };

static const char *recordable_names(struct tm_pool *pool)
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
                   recordable_names(pool));
}

static bool add_request(struct tm_pool *pool, const char *name, bool has_providers, tm_profile_requests *requests,
                        struct tm_error *error)
{
    const struct tm_recipe *recipe = tm_recipe_named(name);
    const struct tm_profile_kind *kind = tm_profile_kind_named(name);
    if (!recipe && !kind)
        return refuse_name(pool, name, error);
    const char *spec = recipe ? recipe->providers : tm_profile_providers(pool, kind, name);
    if (spec)
        TM_PUSH(pool, requests, (struct tm_profile_request){.recipe = recipe, .providers = spec});
    return spec || has_providers ||
           tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET, "it is not known what turns on '%s'; " TM_UNCLEAR_EVENT_ADVICE,
                   name);
}

bool tm_parse_profile_requests(struct tm_pool *pool, const tm_strings *lists, bool has_providers,
                               tm_profile_requests *requests, struct tm_error *error)
{
    TM_EACH(const char *const, list, lists) {
        tm_strings names = {0};
        tm_split(pool, *list, ',', &names);
        if (!names.count)
            return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET, "--profile needs a name; it takes %s",
                           recordable_names(pool));
        TM_EACH(const char *, name, &names)
            if (!add_request(pool, *name, has_providers, requests, error))
                return false;
    }
    return true;
}

/* Providers as text, in the order in which later arguments replace earlier ones. */
struct specs {
    tm_strings of_recipes;
    tm_strings of_user; /* who asked for these events themselves, so none is skipped */
};

static bool parse_specs(struct tm_pool *pool, const tm_strings *specs, tm_providers *providers, struct tm_notes *notes,
                        struct tm_error *error)
{
    TM_EACH(const char *const, spec, specs)
        if (!tm_parse_providers(pool, *spec, providers, notes, error))
            return false;
    return true;
}

bool tm_plan_recording(struct tm_pool *pool, const struct tm_recording_choice *choice, struct tm_recording_plan *plan,
                       struct tm_notes *notes, struct tm_error *error)
{
    *plan = (struct tm_recording_plan){.buffer_mb = BUFFER_MB, .snapshot_buffer_mb = SNAPSHOT_BUFFER_MB};
    struct specs specs = {0};
    TM_PUSH(pool, &specs.of_recipes, tm_default_providers());
    if (!choice->has_kernel_samples)
        TM_PUSH(pool, &specs.of_recipes, TM_SAMPLER_PROVIDER);
    tm_profile_requests requests = {0};
    if (!tm_parse_profile_requests(pool, &choice->profiles, choice->providers.count > 0, &requests, error))
        return false;
    TM_EACH(const struct tm_profile_request, request, &requests) {
        if (!request->recipe)
            TM_PUSH(pool, &specs.of_user, request->providers);
        else if (request->recipe->is_snapshot)
            plan->takes_snapshot = true;
        else if (!request->recipe->is_default)
            TM_PUSH(pool, &specs.of_recipes, request->recipe->providers);
    }
    TM_EACH(const char *, spec, &choice->providers)
        TM_PUSH(pool, &specs.of_user, *spec);

    if (!parse_specs(pool, &specs.of_recipes, &plan->providers, notes, error))
        return false;
    TM_EACH(struct tm_provider, provider, &plan->providers)
        provider->skipped = tm_unused_events(provider->name);
    if (!parse_specs(pool, &specs.of_user, &plan->providers, notes, error))
        return false;
    return !plan->takes_snapshot ||
           tm_parse_providers(pool, tm_recipes[TM_RECIPE_HEAP].providers, &plan->snapshot_providers, notes, error);
}
