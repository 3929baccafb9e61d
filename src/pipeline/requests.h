/* requests.h: gathers from a trace what the table of routes is made from. */
#pragma once

#include "model/request_sources.h"
#include "profiles/trace.h"

/* Adds to `read` what the pass must keep. */
void tm_plan_request_sources(struct tm_pool *pool, const struct tm_profile_options *options,
                             struct tm_read_options *read);
/* The name in `options` is ignored. It warns of what may mislead, and fails only for wrong options. */
bool tm_gather_request_sources(struct tm_trace *trace, const struct tm_profile_options *options,
                               struct tm_request_sources *sources, struct tm_error *error);
