#include "profiles/advice.h"

#include "base/text.h"
#include "profiles/event_recipe.h"

const char *tm_profile_providers(struct tm_pool *pool, const struct tm_profile_kind *kind, const char *name)
{
    if (kind->recipe.providers)
        return kind->recipe.providers;
    return tm_event_providers(pool, name + strlen(kind->prefix));
}

const char *tm_recording_advice(const struct tm_profile_context *context, const struct tm_profile_kind *kind,
                                const char *name)
{
    if (kind->prefix)
        return tm_event_recording_advice(context, name + strlen(kind->prefix));
    if (context->recorder == TM_RECORDER_ETW && kind->recipe.with_etw)
        return kind->recipe.with_etw;
    if (context->recorder == TM_RECORDER_COLLECT_LINUX && kind->recipe.with_linux)
        return kind->recipe.with_linux;
    if (kind->recipe.command)
        return kind->recipe.command;
    return tm_format(context->result->pool, "%s --providers %s", tm_collect_command(context->recorder),
                     kind->recipe.providers);
}
