/* slow_finding.h: the finding `slow-request`, for a route that is slow or a request that hangs. */
#pragma once

#include "topics/findings/finder.h"

extern const struct tm_finder tm_slow_request_finder;
