#include "transform/rekey.h"

void tm_profile_rekey(struct tm_profile *profile, bool (*change)(struct tm_profile *, struct tm_sample_key *, void *),
                      void *context)
{
    struct tm_pool *pool = profile->tree->pool;
    struct tm_table old = profile->samples;
    profile->samples = tm_table_make(pool, old.key_size, old.row_size);
    uint32_t *moved = tm_resize(pool, NULL, old.count, sizeof *moved);
    for (uint32_t i = 0; i < old.count; i++) {
        struct tm_sample *sample = tm_table_row(&old, i);
        moved[i] =
            change(profile, &sample->key, context) ? tm_profile_add(profile, sample->key, sample->values) : TM_ABSENT;
    }
    TM_EACH(tm_runs, runs, &profile->timelines) {
        size_t kept = 0;
        TM_EACH(struct tm_run, run, runs)
            if ((run->sample = moved[run->sample]) != TM_ABSENT)
                runs->at[kept++] = *run;
        runs->count = kept;
    }
    size_t kept = 0;
    TM_EACH(struct tm_extent, extent, &profile->extents)
        if ((extent->sample = moved[extent->sample]) != TM_ABSENT)
            profile->extents.at[kept++] = *extent;
    profile->extents.count = kept;
    tm_release(pool, moved);
    tm_table_deinit(&old);
}
