#include "profiles/request_warnings.h"

#include "base/text.h"
#include "model/route_totals.h"
#include "profiles/advice.h"

static bool has_routes(const struct tm_requests *requests)
{
    TM_EACH(const struct tm_route, route, &requests->routes)
        if (strcmp(route->name, TM_NO_REQUEST) != 0)
            return true;
    return false;
}

static void warn_of_share(const struct tm_profile_context *context, const struct tm_profile *profile)
{
    size_t column = tm_profile_text_column(profile);
    int64_t loose = 0;
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples)
        if (!tm_route_is_real(sample->key.route))
            loose = tm_add(loose, sample->values[column]);
    double share = tm_percent(loose, tm_profile_total(profile, column));
    if (share >= TM_NOTABLE_PERCENT)
        tm_warn(context->notes, "%.1f%% of %s is " TM_NO_REQUEST ": outside requests, or not tied to one", share,
                profile->name);
}

void tm_warn_of_requests(const struct tm_profile_context *context, const struct tm_profile *profile)
{
    const struct tm_requests *requests = context->result->summary.requests;
    if (!requests)
        return;
    const char *command = tm_recipe_command(context->result->pool, TM_RECIPE_LATENCY, context->tool);
    if (!has_routes(requests)) {
        tm_warn(context->notes, "has no requests; record with `%s`", command);
        return;
    }
    warn_of_share(context, profile);
    if (!requests->has_activity_ids)
        tm_warn(context->notes, "has no activity ids, so a request has only its first thread; record with `%s`",
                command);
    else if (requests->is_http && !requests->has_templates)
        tm_warn(context->notes,
                "has no route templates; record with `%s`, and keep AddEventSourceLogger() in the service", command);
}

bool tm_check_request_filters(const struct tm_result *result, struct tm_error *error)
{
    const char *others = result->options.route_field ? result->summary.requests->other_fields : NULL;
    if (others)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "no request has a tag or a field '%s'; %s%s",
                       result->options.route_field, *others ? "--route-by can take " : "leave out --route-by", others);
    const tm_strings *filters = &result->options.request_filters;
    return !filters->count || has_routes(result->summary.requests) ||
           tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                   "no request matches '%s'; `tracemill requests` lists the routes, or says how to record them",
                   filters->at[0]);
}
