/* cpu_mix.h: the comment by which a `cpu` profile says how it was made, and a check of profiles that meet. */
#pragma once

#include "base/notes.h"
#include "model/profile.h"

/* Stored files are recognised by these words, so only the number changes: raise it when a release gives another
 * estimate for the same trace. */
#define TM_CPU_ESTIMATED "tracemill: cpu is estimated from thread samples, by method 2"
#define TM_CPU_MEASURED "tracemill: cpu is from kernel samples"

/* Starts as zeros. */
struct tm_cpu_mix {
    size_t profiles, estimated, measured;
    size_t unmarked; /* stored by an earlier tracemill, with neither of these comments */
    const char *first_unmarked;
};

/* `path` must outlive `mix`. */
void tm_cpu_mix_add(struct tm_cpu_mix *mix, const struct tm_profile *profile, const char *path);
/* Warns if there were estimated profiles beside measured or unmarked ones. */
void tm_warn_of_cpu_mix(struct tm_notes *notes, const struct tm_cpu_mix *mix);
