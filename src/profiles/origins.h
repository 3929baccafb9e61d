/* origins.h: which origin of totals each process contributes to a profile. A process uses one, so that nothing counts
 * twice. The totals are walked once, at the first question. */
#pragma once

#include "profiles/context.h"

static inline struct tm_process_id tm_process_of_total(const struct tm_result *result, const struct tm_total *total)
{
    return tm_summary_process(&result->summary, result->sites.all.at[total->key.site.index].process)->same_as;
}

/* The selection's own origin if it names one, or else the first of its kind's that the process has. The result is
 * TM_FROM_NOTHING if the process has no such totals. */
enum tm_origin tm_origin_for(const struct tm_profile_context *context, const struct tm_selection *selection,
                             struct tm_process_id process);
/* Whether any process contributes this origin. */
bool tm_uses_origin(const struct tm_profile_context *context, const struct tm_selection *selection,
                    enum tm_origin origin);
/* Whether any process, chosen or not, has totals for the selection. It is `is_present` for most kinds. */
bool tm_has_totals(const struct tm_profile_context *context, const struct tm_selection *selection);
