/* events.c: the profiles `event:PROVIDER/NAME`. Each pattern that a pass is given gets an origin of its own. */

#include "profiles/builder.h"

static const char *pattern_of(const char *name)
{
    return name + strlen(TM_EVENT_PROFILE);
}

/* TM_FROM_NOTHING if the pass was not given this pattern. */
static enum tm_origin origin_of(const struct tm_session_options *options, const char *name)
{
    for (size_t i = 0; i < options->event_profiles.count; i++)
        if (strcmp(options->event_profiles.at[i], pattern_of(name)) == 0)
            return (enum tm_origin)(TM_FROM_EVENTS + i);
    return TM_FROM_NOTHING;
}

void tm_plan_events(struct tm_pool *pool, const char *name, struct tm_session_options *options)
{
    if (!origin_of(options, name))
        TM_PUSH(pool, &options->event_profiles, pattern_of(name));
}

static struct tm_selection select_pattern(const struct tm_profile_context *context, struct tm_selection selection)
{
    selection.origin = origin_of(&context->result->options, selection.name);
    return selection;
}

bool tm_has_events(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    struct tm_selection of_pattern = select_pattern(context, *selection);
    return tm_has_totals(context, &of_pattern);
}

struct tm_profile *tm_build_events(const struct tm_profile_context *context, const struct tm_selection *selection,
                                   struct tm_error *error)
{
    struct tm_selection of_pattern = select_pattern(context, *selection);
    return tm_build_from_totals(context, &of_pattern, error);
}
