#include "model/cpu_mix.h"

static bool has_comment(const struct tm_profile *profile, const char *wanted)
{
    TM_EACH(const char *const, comment, &profile->comments)
        if (strcmp(*comment, wanted) == 0)
            return true;
    return false;
}

/* Every release has given each sample the label `process`, which Go's own profiles lack. */
static bool is_our_cpu(const struct tm_profile *profile)
{
    return strcmp(profile->period_type.type, "cpu") == 0 && profile->samples.count &&
           tm_profile_label_value(profile, tm_profile_sample(profile, 0)->key.labels, "process");
}

void tm_cpu_mix_add(struct tm_cpu_mix *mix, const struct tm_profile *profile, const char *path)
{
    mix->profiles++;
    if (has_comment(profile, TM_CPU_ESTIMATED)) {
        mix->estimated++;
    } else if (has_comment(profile, TM_CPU_MEASURED)) {
        mix->measured++;
    } else if (is_our_cpu(profile)) {
        if (!mix->unmarked)
            mix->first_unmarked = path;
        mix->unmarked++;
    }
}

void tm_warn_of_cpu_mix(struct tm_notes *notes, const struct tm_cpu_mix *mix)
{
    if (mix->estimated && mix->measured)
        tm_warn(notes,
                "%zu of %zu inputs have cpu from the runtime's sampler, which misses small methods and native code, so "
                "self weights differ from the kernel's samples; `diff --own PREFIX` compares better",
                mix->estimated, mix->profiles);
    if (!mix->estimated || !mix->unmarked)
        return;
    tm_note_local_path(notes, mix->first_unmarked);
    tm_warn(notes,
            "%zu of %zu inputs (first %s) seem to be from an earlier tracemill, whose cpu may not compare; convert "
            "their traces again",
            mix->unmarked, mix->profiles, mix->first_unmarked);
}
