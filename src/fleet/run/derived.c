/* derived.c: tells the profiles that a batch must not take for input, since their samples would count twice. */
#include "fleet/run/plan.h"

#include <unistd.h>

#include "fleet/store/manifest.h"
#include "model/sample_types.h"
#include "pipeline/output.h"
#include "pipeline/readers.h"

#define EXTENSION ".speedscope.json"

static const char *without_extension(struct tm_pool *pool, const char *path)
{
    const char *dot = strrchr(tm_base_name(path), '.');
    return dot ? tm_copy(pool, path, (size_t)(dot - path)) : path;
}

static bool is_input(const struct tm_interner *inputs, const char *path)
{
    return tm_interner_find(inputs, path, strlen(path)) != TM_ABSENT;
}

static bool has_trace_beside(struct tm_pool *pool, const struct tm_interner *inputs, const char *stem)
{
    static const char *const traces[] = {".nettrace", ".netperf", ".etl", ".diagsession"};
    static const char *const packings[] = {"", ".gz", ".zst", ".xz", ".bz2", ".zip"};
    for (size_t i = 0; i < TM_COUNT(traces); i++)
        for (size_t k = 0; k < TM_COUNT(packings); k++)
            if (is_input(inputs, tm_format(pool, "%s%s%s", stem, traces[i], packings[k])))
                return true;
    return tm_reader_of_extension(stem) && is_input(inputs, stem);
}

static bool is_below_manifest(struct tm_pool *pool, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (access(tm_format(pool, "%.*s/" TM_MANIFEST_NAME, (int)(slash - path), path), F_OK) == 0)
            return true;
    return false;
}

/* A batch's outputs are INPUT.PROFILE.EXTENSION and merged.PROFILE.EXTENSION. */
static bool is_named_like_output(struct tm_pool *pool, const struct tm_interner *inputs, const char *stem)
{
    const char *input = without_extension(pool, stem);
    if (input == stem)
        return false;
    if (is_input(inputs, input) || tm_reader_of_extension(input) || strcmp(tm_base_name(input), "merged") == 0)
        return true;
    const char *profile = stem + strlen(input) + 1;
    bool is_profile = tm_is_profile_name(profile) || tm_sample_type_named(profile)->name ||
                      strcmp(profile, "time") == 0 || strcmp(profile, "space") == 0 || strcmp(profile, "value") == 0;
    return is_profile && strchr(tm_base_name(input), '.');
}

bool tm_batch_is_derived(struct tm_pool *pool, const struct tm_interner *inputs, const char *path)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    bool is_packed = tm_ends_with(path, ".gz") || tm_ends_with(path, ".zst");
    const char *plain = is_packed ? without_extension(scratch, path) : path;
    bool is_derived = false;
    if (tm_ends_with(plain, EXTENSION)) {
        const char *stem = tm_copy(scratch, plain, strlen(plain) - strlen(EXTENSION));
        is_derived = has_trace_beside(scratch, inputs, stem) ||
                     (is_named_like_output(scratch, inputs, stem) && is_below_manifest(scratch, path));
    }
    tm_pool_destroy(scratch);
    return is_derived;
}
