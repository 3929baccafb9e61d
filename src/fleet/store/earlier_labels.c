#include "fleet/store/earlier_labels.h"

#include "fleet/store/stored_profile.h"
#include "write/formats.h"

/* In these, the label `type` is the type of an object. In any other profile, the user gave it. */
static const char *const profiles_of_types[] = {"alloc", "exceptions", "heap", "live", "retained"};

static bool is_given_by_user(const char *key, const char *profile_name)
{
    if (strcmp(key, "type") == 0)
        for (size_t i = 0; i < TM_COUNT(profiles_of_types); i++)
            if (strcmp(profile_name, profiles_of_types[i]) == 0)
                return false;
    return strcmp(key, "process") != 0 && strcmp(key, "thread") != 0;
}

static bool is_on_every_sample(const struct tm_profile *profile, const char *key, uint32_t text)
{
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples)
        if (tm_profile_label_value(profile, sample->key.labels, key) != text)
            return false;
    return true;
}

static void take_labels(struct tm_pool *pool, const struct tm_profile *profile, const char *profile_name,
                        struct tm_entry *entry)
{
    size_t count;
    const struct tm_label *labels = tm_profile_labels(profile, tm_profile_sample(profile, 0)->key.labels, &count);
    for (size_t i = 0; i < count; i++) {
        const char *key = tm_tree_text(profile->tree, labels[i].key);
        if (!labels[i].text || !is_on_every_sample(profile, key, labels[i].text))
            continue;
        struct tm_span value = tm_span_of(tm_tree_text(profile->tree, labels[i].text));
        if (is_given_by_user(key, profile_name))
            tm_labels_set(pool, &entry->labels, tm_span_of(key), value);
        else if (strcmp(key, "process") == 0)
            entry->process = tm_from_utf8(pool, value);
    }
}

void tm_recover_earlier_labels(struct tm_pool *pool, struct tm_result *result)
{
    bool is_of_earlier_release = !result->entry.merge_options;
    if (!is_of_earlier_release)
        return;
    TM_EACH(const struct tm_result_file, file, &result->files) {
        if (!tm_ends_with(file->path, tm_format_named("pprof")->extension))
            continue;
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_error ignored = {0}; /* whoever reads the file for its samples reports it */
        const struct tm_profile *profile = tm_read_stored_profile(scratch, file->path, &ignored);
        bool has_samples = profile && profile->samples.count;
        if (has_samples)
            take_labels(pool, profile, file->name, &result->entry);
        tm_pool_destroy(scratch);
        if (has_samples)
            return;
    }
}
