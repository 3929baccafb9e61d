#include "fleet/run/earlier_options.h"

#include "fleet/store/stored_profile.h"

/* Every subset is tried, since a sample also has labels that no option gave it. */
enum { MOST_CANDIDATES = 12 };

static void add_labels(struct tm_pool *pool, const char *path, tm_strings *candidates)
{
    struct tm_error ignored = {0};
    const struct tm_profile *profile = tm_read_stored_profile(pool, path, &ignored);
    if (!profile)
        return;
    size_t count = 0;
    const struct tm_label *labels = NULL;
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples)
        if (!labels)
            labels = tm_profile_labels(profile, sample->key.labels, &count);
    for (size_t i = 0; i < count && candidates->count < MOST_CANDIDATES; i++)
        if (labels[i].text)
            TM_PUSH(pool, candidates,
                    tm_format(pool, "label=%s=%s", tm_tree_text(profile->tree, labels[i].key),
                              tm_tree_text(profile->tree, labels[i].text)));
}

static const char *hash_with(struct tm_pool *pool, const tm_strings *given, const tm_strings *candidates,
                             unsigned chosen)
{
    tm_strings settings = {0};
    TM_EACH(const char *const, setting, given)
        if (!tm_starts_with(*setting, "label=") && !tm_starts_with(*setting, "label-from=") &&
            !tm_starts_with(*setting, "merge="))
            TM_PUSH(pool, &settings, *setting);
    for (size_t i = 0; i < candidates->count; i++)
        if (chosen >> i & 1)
            TM_PUSH(pool, &settings, candidates->at[i]);
    TM_SORT(pool, &settings, tm_by_string, NULL);
    struct tm_text text = {.pool = pool};
    TM_EACH(const char *, setting, &settings)
        tm_putf(&text, "%s\n", *setting);
    return tm_hash_text(pool, tm_text_string(&text));
}

/* The formats of the entry's profiles, in the order in which they were written. */
static tm_strings profile_formats(struct tm_pool *pool, const struct tm_entry *entry)
{
    struct tm_interner seen = tm_interner_make(pool);
    tm_strings names = {0};
    TM_EACH(const char *const, output, &entry->outputs) {
        for (const struct tm_format *format = tm_formats; format->name; format++) {
            if (format->profile && tm_ends_with(*output, format->extension) &&
                tm_intern_string(&seen, format->name) > names.count)
                TM_PUSH(pool, &names, format->name);
        }
    }
    return names;
}

/* This run's settings, with `formats` as the value of -f. An empty list stands for no -f. */
static tm_strings with_formats(struct tm_pool *pool, const tm_strings *given, const tm_strings *formats)
{
    tm_strings settings = {0};
    TM_EACH(const char *const, setting, given)
        if (!tm_starts_with(*setting, "format="))
            TM_PUSH(pool, &settings, *setting);
    struct tm_text list = {.pool = pool};
    TM_EACH(const char *const, format, formats)
        tm_putf(&list, "%s%s", list.size ? "," : "format=", *format);
    if (list.size)
        TM_PUSH(pool, &settings, tm_text_string(&list));
    return settings;
}

static tm_strings with_table_at(struct tm_pool *pool, const tm_strings *formats, size_t place)
{
    tm_strings all = {0};
    for (size_t i = 0; i <= formats->count; i++) {
        if (i == place)
            TM_PUSH(pool, &all, "gc-csv");
        if (i < formats->count)
            TM_PUSH(pool, &all, formats->at[i]);
    }
    return all;
}

bool tm_earlier_options_agree(struct tm_pool *scratch, const struct tm_batch_options *options,
                              const struct tm_entry *entry, const char *profile_path)
{
    tm_strings candidates = {0};
    TM_PUSH(scratch, &candidates, "merge=");
    if (profile_path)
        add_labels(scratch, profile_path, &candidates);

    /* The outputs do not show whether -f was given, or where gc-csv stood in it. */
    tm_strings formats = profile_formats(scratch, entry);
    TM_VEC(tm_strings) guesses = {0};
    TM_PUSH(scratch, &guesses, options->settings);
    TM_PUSH(scratch, &guesses, with_formats(scratch, &options->settings, &(tm_strings){0}));
    TM_PUSH(scratch, &guesses, with_formats(scratch, &options->settings, &formats));
    for (size_t place = 0; place <= formats.count; place++) {
        tm_strings with_table = with_table_at(scratch, &formats, place);
        TM_PUSH(scratch, &guesses, with_formats(scratch, &options->settings, &with_table));
    }

    TM_EACH(const tm_strings, settings, &guesses)
        for (unsigned chosen = 0; chosen < 1U << candidates.count; chosen++)
            if (strcmp(hash_with(scratch, settings, &candidates, chosen), entry->options) == 0)
                return true;
    return false;
}
