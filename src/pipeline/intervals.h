/* intervals.h: gathers from a trace what the `timeline` command adds up by interval. */
#pragma once

#include "model/intervals.h"
#include "profiles/trace.h"

/* Adds to `read` what the pass must keep. */
void tm_plan_intervals(struct tm_pool *pool, const struct tm_profile_options *options, struct tm_read_options *read);
/* The name in `options` is ignored. It warns of what may mislead, and fails only for wrong options. */
bool tm_gather_interval_sources(struct tm_trace *trace, const struct tm_profile_options *options,
                                struct tm_intervals intervals, struct tm_interval_sources *sources,
                                struct tm_error *error);
