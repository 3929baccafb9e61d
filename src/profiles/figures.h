/* figures.h: profiles for reports that set several side by side, where one that is lacking is no error. */
#pragma once

#include "profiles/trace.h"

/* As tm_plan_profile, for the profile `name` without roots for processes or threads. */
void tm_plan_figures(struct tm_pool *pool, const struct tm_profile_options *options, const char *name,
                     struct tm_read_options *read);
/* Sets `*profile` to NULL if the trace has no events for the profile `name`, and to one without samples if the filters
 * leave none of them. The name and `by` in `options` are ignored. False for any other failure. */
bool tm_trace_figures(struct tm_trace *trace, const struct tm_profile_options *options, const char *name,
                      const struct tm_profile **profile, struct tm_error *error);
/* Whether the trace would show a collection, had there been one. */
bool tm_trace_shows_pauses(const struct tm_trace *trace);
