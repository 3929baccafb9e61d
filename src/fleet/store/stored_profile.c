#include "fleet/store/stored_profile.h"

#include "pipeline/trace.h"

struct tm_profile *tm_read_stored_profile(struct tm_pool *pool, const char *path, struct tm_error *error)
{
    struct tm_notes notes = {.pool = pool};
    static const struct tm_read_options options = {.session.needs = TM_NEED_TOTALS};
    const struct tm_trace *trace = tm_trace_open(pool, path, &options, &notes, error);
    if (!trace)
        return NULL;
    struct tm_profile *profile = trace->imported;
    if (!profile) {
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "is not what tracemill wrote");
        return NULL;
    }
    if (notes.first_loss) {
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "%s", notes.first_loss);
        return NULL;
    }
    profile->shown_by_user = true;
    return profile;
}
