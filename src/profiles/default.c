#include "profiles/default.h"

#include "base/number.h"
#include "profiles/origins.h"

unsigned tm_needs_of_default(void)
{
    unsigned needs = 0;
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++)
        if (kind->by_default)
            needs |= kind->needs;
    return needs;
}

static const struct tm_profile_kind *first_asked_for(const struct tm_profile_context *context)
{
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++) {
        struct tm_selection selection = {.kind = kind, .name = kind->name};
        if (kind->was_asked_for && kind->was_asked_for(context, &selection))
            return kind;
    }
    return NULL;
}

/* The kind's total as a share of its telling one, and at most 1. */
static double strength_of(const struct tm_profile_context *context, const struct tm_profile_kind *kind)
{
    if (!kind->telling_total)
        return 1;
    struct tm_selection selection = {.kind = kind, .name = kind->name};
    int64_t sum = 0;
    TM_EACH_ROW(const struct tm_total, total, &context->result->tally.totals)
        if (total->key.origin == tm_origin_for(context, &selection, tm_process_of_total(context->result, total)))
            sum = tm_add(sum, kind->weight.type ? total->weight : total->count);
    return (double)TM_MIN(sum, kind->telling_total) / (double)kind->telling_total;
}

static const struct tm_profile_kind *first_of_strongest(const struct tm_profile_context *context)
{
    const struct tm_profile_kind *best = NULL;
    double best_strength = 0;
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++) {
        if (!kind->by_default || !tm_has_kind(context, kind))
            continue;
        double strength = strength_of(context, kind);
        if (!best || strength > best_strength) {
            best = kind;
            best_strength = strength;
        }
    }
    return best;
}

const struct tm_profile_kind *tm_default_kind(const struct tm_profile_context *context,
                                              const struct tm_profile_options *options)
{
    if (options->large || options->pinned || options->allocation_origin)
        return tm_profile_kind_named("alloc");
    if (options->no_rethrows)
        return tm_profile_kind_named("exceptions");
    if (options->snapshot)
        return tm_profile_kind_named("heap");
    const struct tm_profile_kind *wall = tm_profile_kind_named("wall");
    if (options->prefer_wall && tm_has_kind(context, wall))
        return wall;
    const struct tm_profile_kind *asked_for = first_asked_for(context);
    return asked_for ? asked_for : first_of_strongest(context);
}
