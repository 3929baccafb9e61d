#include "normalize/collect/request_nesting.h"

#include <strings.h>

/* What --request will make of a span. Its display name may come only with its end, so this can be a guess. */
enum prospect { UNLIKELY, AS_ANY_JOB, BY_FIRST_WORDS, CHOSEN };

static enum prospect prospect_of_name(const struct tm_route_table *routes, const char *name)
{
    if (tm_route_table_chooses(routes, name))
        return CHOSEN;
    TM_EACH(const char *const, filter, &routes->filters)
        if (strncasecmp(*filter, name, strlen(name)) == 0)
            return BY_FIRST_WORDS;
    return UNLIKELY;
}

static enum prospect prospect_of_outer(const struct tm_route_table *routes, const struct tm_tracked_request *outer)
{
    if (outer->has_route)
        return tm_route_is_real(outer->open.route) ? CHOSEN : UNLIKELY;
    if (outer->is_http)
        return TM_MAX(prospect_of_name(routes, outer->label.data), AS_ANY_JOB);
    return prospect_of_name(routes, outer->label.data);
}

static enum prospect prospect_of_inner(const struct tm_route_table *routes, const struct tm_tracked_request *outer,
                                       const struct tm_request_opening *inner)
{
    enum prospect prospect = prospect_of_name(routes, inner->path);
    bool may_be_job = inner->span_role == TM_SPAN_SERVES && !outer->is_http;
    return may_be_job ? TM_MAX(prospect, AS_ANY_JOB) : prospect;
}

static bool is_step_by_default(const struct tm_tracked_request *outer, const struct tm_request_opening *inner)
{
    if (inner->span_role == TM_SPAN_CALLS)
        return true;
    /* Work that a request set going keeps its activity id. Only the spans show that it is no part of it. */
    if (inner->is_root_span && outer->has_span && inner->is_key_on_events)
        return false;
    if (outer->is_http)
        return true;
    bool is_inside = inner->is_key_on_events && inner->key.length > outer->key.length;
    return strcmp(outer->provider, inner->provider) == 0 && (is_inside || outer->operation != inner->operation);
}

/* --route-by is meant for the jobs in a batch, if the batch has no value of its own. */
static bool is_job_to_divide(const struct tm_route_table *routes, const struct tm_tracked_request *outer,
                             const struct tm_request_opening *inner)
{
    if (!routes->field || routes->filters.count || outer->is_http || outer->value_source == TM_VALUE_OF_ITS_OWN)
        return false;
    if (outer->span_role == TM_SPAN_SERVES || inner->span_role == TM_SPAN_CALLS)
        return false;
    return inner->value || inner->span_role == TM_SPAN_SERVES;
}

bool tm_is_step_of(const struct tm_route_table *routes, const struct tm_tracked_request *outer,
                   const struct tm_request_opening *inner)
{
    if (inner->method || inner->span_role == TM_SPAN_HUB_CALL || is_job_to_divide(routes, outer, inner))
        return false;
    if (!routes->filters.count)
        return is_step_by_default(outer, inner);
    enum prospect of_outer = prospect_of_outer(routes, outer), of_inner = prospect_of_inner(routes, outer, inner);
    if (is_step_by_default(outer, inner))
        return of_inner <= of_outer;
    return outer->has_route && of_outer == CHOSEN && of_inner == UNLIKELY && !inner->is_root_span;
}
