/* overview.h: the profiles and the topics' answers that the page shows of one trace. */
#pragma once

#include "profiles/trace.h"
#include "topics/gc/gc.h"
#include "topics/summary/summary.h"

struct tm_shown_profile {
    const struct tm_profile *profile;
    const char *summary; /* what it measures */
};
typedef TM_VEC(struct tm_shown_profile) tm_shown_profiles;

/* Of a stored profile, there is only the digest. */
struct tm_overview {
    const struct tm_read_options *read; /* as the user gave them, like the next */
    struct tm_profile_options options;
    const struct tm_digest *digest;
    tm_shown_profiles profiles;              /* with the one that was asked for; they share one tree */
    const struct tm_request_table *requests; /* NULL if it served none */
    const struct tm_gc_answer *gc;           /* NULL if the filters leave no collection */
    struct tm_notes notes;                   /* about these parts; they belong beside them, not on the terminal */
};

/* Adds to `read` what the pass must keep. Input that has only totals is still accepted. */
void tm_plan_overview(struct tm_pool *pool, const struct tm_profile_options *options, struct tm_read_options *read);
/* `chosen` is the profile that `options` gave, or NULL if there is none. A stored profile is shaped in place, so its
 * overview must be gathered before that. A part that cannot be made is left out, with a note. */
const struct tm_overview *tm_gather_overview(const struct tm_trace *trace, const struct tm_profile_options *options,
                                             const struct tm_profile *chosen);
