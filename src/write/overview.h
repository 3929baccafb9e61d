/* overview.h: all that one trace has to show beside the profile that was asked for. */
#pragma once

#include "profiles/trace.h"
#include "topics/gc/findings.h"

struct tm_shown_profile {
    const struct tm_profile *profile;
    const char *summary; /* what it measures */
};
typedef TM_VEC(struct tm_shown_profile) tm_shown_profiles;

struct tm_overview {
    tm_shown_profiles profiles;              /* with the one that was asked for; they share one tree */
    const struct tm_request_table *requests; /* NULL if it served none */
    tm_gc_findings gc_findings;              /* none if it has no collections */
    struct tm_notes notes;                   /* about these parts; they belong beside them, not on the terminal */
};

/* Adds to `read` what the pass must keep. Input that has only totals is still accepted. */
void tm_plan_overview(struct tm_read_options *read);
/* The trace must be a recorded one. `chosen` is the profile that `options` gave, or NULL if there is none. A part that
 * cannot be made is left out, with a note. */
const struct tm_overview *tm_gather_overview(const struct tm_trace *trace, const struct tm_profile_options *options,
                                             const struct tm_profile *chosen);
