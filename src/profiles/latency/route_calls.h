/* route_calls.h: the calls of every route, each with the user's own method that made it. */
#pragma once

#include "model/call_totals.h"
#include "profiles/context.h"

/* A list for each route, by its index. It covers the requests that the route counts. */
const tm_route_calls *tm_list_route_calls(const struct tm_profile_context *context);
