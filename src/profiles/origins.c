#include "profiles/origins.h"

#include "profiles/kinds.h"

/* What a process has of one origin: any totals, and the flags of the heaps that they are on. */
enum { HEAP_FLAGS = TM_TALLY_LARGE | TM_TALLY_PINNED, HAS_TOTALS = 1 << 7 };

static size_t origin_count(const struct tm_result *result)
{
    return TM_FROM_EVENTS + result->options.event_profiles.count;
}

static uint8_t *survey_totals(const struct tm_result *result)
{
    size_t origins = origin_count(result);
    uint8_t *known = TM_ARRAY(result->pool, uint8_t, result->summary.processes.count * origins);
    TM_EACH_ROW(const struct tm_total, total, &result->tally.totals) {
        uint8_t *entry = &known[tm_process_of_total(result, total).index * origins + total->key.origin];
        *entry |= HAS_TOTALS | (total->key.flags & HEAP_FLAGS);
    }
    return known;
}

/* The result is indexed by origin. */
static const uint8_t *origins_of(const struct tm_profile_context *context, struct tm_process_id process)
{
    const struct tm_result *result = context->result;
    if (!context->cache->known_origins)
        context->cache->known_origins = survey_totals(result);
    return &context->cache->known_origins[process.index * origin_count(result)];
}

enum tm_origin tm_origin_for(const struct tm_profile_context *context, const struct tm_selection *selection,
                             struct tm_process_id process)
{
    const uint8_t *known = origins_of(context, process);
    if (selection->origin)
        return known[selection->origin] ? selection->origin : TM_FROM_NOTHING;
    const struct tm_profile_kind *kind = selection->kind;
    for (size_t rank = 0; rank < TM_COUNT(kind->origins) && kind->origins[rank]; rank++)
        if (known[kind->origins[rank]])
            return kind->origins[rank];
    return TM_FROM_NOTHING;
}

bool tm_uses_origin(const struct tm_profile_context *context, const struct tm_selection *selection,
                    enum tm_origin origin)
{
    for (struct tm_process_id process = {0}; process.index < context->result->summary.processes.count; process.index++)
        if (tm_origin_for(context, selection, process) == origin)
            return true;
    return false;
}

bool tm_has_totals(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    unsigned wanted = selection->heaps ? selection->heaps : HAS_TOTALS;
    for (struct tm_process_id process = {0}; process.index < context->result->summary.processes.count;
         process.index++) {
        enum tm_origin origin = tm_origin_for(context, selection, process);
        if (origin && origins_of(context, process)[origin] & wanted)
            return true;
    }
    return false;
}
