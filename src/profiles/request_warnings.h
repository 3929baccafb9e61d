/* request_warnings.h: what a profile that asks for requests has to admit. */
#pragma once

#include "model/profile.h"
#include "profiles/context.h"

/* Warns of the share that has no request, and of providers that the trace lacks. It does nothing unless the pass
 * tracked requests. */
void tm_warn_of_requests(const struct tm_profile_context *context, const struct tm_profile *profile);
/* Fails if the pass had --request and no request matched. */
bool tm_check_request_filters(const struct tm_result *result, struct tm_error *error);
