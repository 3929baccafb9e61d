/* work.h: what a comparison needs of a trace beside its profile: the work that was done, and the samples taken. */
#pragma once

#include "profiles/trace.h"
#include "topics/diff/diff.h"

/* Adds to `read` what the pass must keep. For operations, it also chooses the measured iterations. */
void tm_plan_work(struct tm_pool *pool, enum tm_work_unit per, struct tm_read_options *read);
/* Rewords the error of a reading that failed because that choice left nothing. */
void tm_explain_lack_of_work(enum tm_work_unit per, struct tm_error *error);
/* Fills in the rest of a side whose profile `options` gave. It fails if the trace shows no such work. */
bool tm_complete_side(struct tm_trace *trace, struct tm_profile_options options, enum tm_work_unit per,
                      struct tm_side *side, struct tm_error *error);
