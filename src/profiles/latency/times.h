/* times.h: splits the time of each route, and of each of the slowest requests, by kind. */
#pragma once

#include "model/request_times.h"
#include "profiles/context.h"

/* The pass must have had TM_NEED_TOTALS, TM_NEED_REQUESTS and TM_NEED_LATENCY. Filters of threads do not apply. The
 * split lives in the result's pool. It warns of events that the trace lacks. */
const struct tm_request_times *tm_split_request_times(const struct tm_profile_context *context,
                                                      const struct tm_frame_rules *rules);
