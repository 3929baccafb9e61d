#include "profiles/advice.h"

#include "base/text.h"
#include "profiles/event_recipe.h"

const char *tm_profile_providers(struct tm_pool *pool, const struct tm_profile_kind *kind, const char *name)
{
    if (!kind->prefix)
        return tm_recipes[kind->recipe].providers;
    return tm_event_providers(pool, name + strlen(kind->prefix));
}

const char *tm_recording_advice(const struct tm_profile_context *context, const struct tm_profile_kind *kind,
                                const char *name)
{
    if (kind->prefix)
        return tm_event_recording_advice(context, name + strlen(kind->prefix));
    return tm_recipe_command(context->result->pool, kind->recipe, context->tool);
}
