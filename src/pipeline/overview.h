/* overview.h: gathers every profile of a trace, and the sources of its routes and GC findings, from one pass. */
#pragma once

#include "profiles/trace.h"
#include "write/overview.h"

/* Adds to `read` what the pass must keep. Input that has only totals is still accepted. */
void tm_plan_overview(struct tm_read_options *read);
/* The trace must be a recorded one. `chosen` is the profile that `options` gave, or NULL if there is none. A part that
 * cannot be made is left out, with a note. */
const struct tm_overview *tm_gather_overview(const struct tm_trace *trace, const struct tm_profile_options *options,
                                             const struct tm_profile *chosen);
