/* connections.h: tells from its stacks whether a route serves connections, which last for as long as a client likes. */
#pragma once

#include "profiles/latency/reading.h"

/* By route. It includes those that their events showed to be connections. */
const bool *tm_find_connections(const struct tm_profile_context *context, struct tm_latency_reader *reader);
