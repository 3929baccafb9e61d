/* overview.h: all that one trace has to show beside the profile that was asked for. */
#pragma once

#include "base/notes.h"
#include "model/profile.h"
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
