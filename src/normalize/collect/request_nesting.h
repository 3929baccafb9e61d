/* request_nesting.h: decides whether a span or a pair that starts inside a request is a step of it, or a request. */
#pragma once

#include "normalize/session/request_tracker.h"

bool tm_is_step_of(const struct tm_route_table *routes, const struct tm_tracked_request *outer,
                   const struct tm_request_opening *inner);
