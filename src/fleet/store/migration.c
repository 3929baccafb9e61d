#include "fleet/store/migration.h"

#include <unistd.h>

#include "base/table.h"
#include "fleet/store/hash_text.h"
#include "fleet/store/stored_profile.h"
#include "io/source.h"
#include "write/formats.h"

/* The formats of profiles that can be read back, the most faithful first. */
static const char *const readable_formats[] = {"pprof", "folded", "speedscope"};
/* In these, the label `type` is the type of an object. In any other profile, the user gave it. */
static const char *const profiles_of_types[] = {"alloc", "exceptions", "heap", "live", "retained"};
/* Version 1 did not mark the warnings that tell of missing data. */
static const char *const words_of_loss[] = {"what came before is kept", "what was readable is kept",
                                            "the recorder lost", "the rest is not read"};

static void add_part(struct tm_pool *pool, struct tm_entry *entry, const char *name, const char *path)
{
    TM_EACH(const char *, known, &entry->part_names)
        if (strcmp(*known, name) == 0)
            return;
    TM_PUSH(pool, &entry->part_names, name);
    TM_PUSH(pool, &entry->part_paths, path);
}

/* PROFILE, if `output` is NAME.PROFILE.EXTENSION; otherwise NULL. */
static const char *profile_of(struct tm_pool *pool, const char *output, const char *name, const char *extension)
{
    size_t start = strlen(name) + strlen("."), size = strlen(output);
    if (size <= start + strlen(extension) || !tm_starts_with(output, name) || !tm_ends_with(output, extension))
        return NULL;
    return tm_copy(pool, output + start, size - start - strlen(extension));
}

/* Release 0.1.0 kept parts only with --merge. */
static void take_outputs_as_parts(struct tm_pool *pool, struct tm_entry *entry)
{
    for (size_t i = 0; i < TM_COUNT(readable_formats); i++) {
        const char *extension = tm_format_named(readable_formats[i])->extension;
        TM_EACH(const char *, output, &entry->outputs) {
            const char *profile = profile_of(pool, *output, entry->name, extension);
            if (profile)
                add_part(pool, entry, profile, *output);
        }
    }
    TM_EACH(const char *, output, &entry->outputs)
        if (tm_ends_with(*output, tm_format_named("gc-csv")->extension))
            add_part(pool, entry, TM_GC_PART, *output);
}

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

/* `--label` put its labels on every sample. `settings` gets each label that it may have given. */
static void take_labels(struct tm_pool *pool, const struct tm_profile *profile, const char *profile_name,
                        struct tm_entry *entry, tm_strings *settings)
{
    size_t count;
    const struct tm_label *labels = tm_profile_labels(profile, tm_profile_sample(profile, 0)->key.labels, &count);
    for (size_t i = 0; i < count; i++) {
        const char *key = tm_tree_text(profile->tree, labels[i].key);
        if (!labels[i].text || !is_on_every_sample(profile, key, labels[i].text))
            continue;
        const char *value = tm_tree_text(profile->tree, labels[i].text);
        TM_PUSH(pool, settings, tm_format(pool, "label=%s=%s", key, value));
        if (is_given_by_user(key, profile_name))
            tm_labels_set(pool, &entry->labels, tm_span_of(key), tm_span_of(value));
        else if (strcmp(key, "process") == 0)
            entry->process = tm_from_utf8(pool, tm_span_of(value));
    }
}

static void take_total(struct tm_pool *pool, struct tm_profile *profile, const char *name, struct tm_entry *entry)
{
    profile->shown_by_user = false;
    size_t column = tm_profile_folded_column(profile);
    struct tm_entry_total total = {.profile = name,
                                   .unit = tm_copy_string(pool, tm_profile_display_unit(profile, column)),
                                   .value = tm_profile_display(profile, column, tm_profile_total(profile, column))};
    TM_PUSH(pool, &entry->totals, total);
}

/* The lines of release 0.1.0 have no labels, start, process or totals, but its profiles do. Gives the settings of
 * `--label` that the run may have had. */
static tm_strings take_facts_from_profiles(struct tm_pool *pool, const char *folder, struct tm_entry *entry)
{
    tm_strings label_settings = {0};
    bool has_totals = entry->totals.count > 0;
    for (size_t i = 0; i < entry->part_names.count; i++) {
        const char *name = entry->part_names.at[i];
        if (strcmp(name, TM_GC_PART) == 0)
            continue;
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_error ignored = {0}; /* whoever reads the file for its samples reports it */
        struct tm_profile *profile =
            tm_read_stored_profile(scratch, tm_path_in(scratch, folder, entry->part_paths.at[i]), &ignored);
        if (profile && profile->samples.count && !label_settings.count)
            take_labels(pool, profile, name, entry, &label_settings);
        if (profile && profile->start_utc && entry->start_utc == TM_UNKNOWN)
            entry->start_utc = profile->start_utc;
        if (profile && !has_totals && !tm_profile_is_untyped(profile))
            take_total(pool, profile, name, entry);
        tm_pool_destroy(scratch);
    }
    return label_settings;
}

static void add_to_list(struct tm_text *list, const char *option, const char *item)
{
    tm_putf(list, "%s%s", list->size ? "," : option, item);
}

/* The setting of -p that names the entry's profiles. */
static const char *profile_setting(struct tm_pool *pool, const struct tm_entry *entry)
{
    struct tm_text setting = {.pool = pool};
    TM_EACH(const char *const, name, &entry->part_names)
        if (strcmp(*name, TM_GC_PART) != 0)
            add_to_list(&setting, "profile=", *name);
    TM_EACH(const char *const, name, &entry->skipped)
        add_to_list(&setting, "profile=", *name);
    return tm_format(pool, "%s\n", tm_text_string(&setting));
}

/* The setting of -f that names the formats of the entry's outputs. */
static const char *format_setting(struct tm_pool *pool, const struct tm_entry *entry)
{
    struct tm_interner seen = tm_interner_make(pool);
    struct tm_text setting = {.pool = pool};
    uint32_t count = 0;
    TM_EACH(const char *const, output, &entry->outputs) {
        for (const struct tm_format *format = tm_formats; format->name; format++) {
            if (tm_ends_with(*output, format->extension) && tm_intern_string(&seen, format->name) > count) {
                add_to_list(&setting, "format=", format->name);
                count++;
            }
        }
    }
    return tm_text_string(&setting);
}

/* Version 1 has only a hash of a run's options: of their settings in sorted order, one to a line.
 * Release 0.1.0 hashed all options as one. Where those were no more than labels, formats, profiles and --merge, this
 * finds out which, and gives the hash of those that matter to a merge. Otherwise it gives the hash of all. */
static const char *find_merge_options(struct tm_pool *pool, const struct tm_entry *entry, tm_strings candidates)
{
    enum { MOST_LABELS = 9 };
    candidates.count = TM_MIN(candidates.count, (size_t)MOST_LABELS);
    TM_PUSH(pool, &candidates, format_setting(pool, entry));
    TM_PUSH(pool, &candidates, "merge=");
    TM_SORT(pool, &candidates, tm_by_string, NULL);
    const char *const endings[] = {"", profile_setting(pool, entry)};
    struct tm_text guess = {.pool = pool};
    for (unsigned chosen = 0; chosen < 1U << candidates.count; chosen++) {
        for (size_t ending = 0; ending < TM_COUNT(endings); ending++) {
            guess.size = 0;
            for (size_t i = 0; i < candidates.count; i++)
                if (chosen >> i & 1)
                    tm_putf(&guess, "%s\n", candidates.at[i]);
            tm_put(&guess, endings[ending]);
            if (strcmp(tm_hash_text(pool, tm_text_string(&guess)), entry->options) == 0)
                return tm_hash_text(pool, endings[ending]);
        }
    }
    return entry->options;
}

static bool hash_to(struct tm_pool *pool, tm_strings *settings, const char *hash)
{
    TM_SORT(pool, settings, tm_by_string, NULL);
    struct tm_text text = {.pool = pool};
    TM_EACH(const char *, setting, settings)
        tm_putf(&text, "%s\n", *setting);
    return strcmp(tm_hash_text(pool, tm_text_string(&text)), hash) == 0;
}

bool tm_was_made_with(struct tm_pool *pool, const struct tm_entry *entry, const tm_strings *settings)
{
    if (!entry->may_be_shaped)
        return false;
    tm_strings guess = {0};
    TM_EACH(const char *const, setting, settings)
        TM_PUSH(pool, &guess, *setting);
    if (hash_to(pool, &guess, entry->options))
        return true;
    TM_PUSH(pool, &guess, "merge=");
    return hash_to(pool, &guess, entry->options);
}

static const char *find_loss(const struct tm_entry *entry)
{
    TM_EACH(const char *const, warning, &entry->warnings)
        for (size_t i = 0; i < TM_COUNT(words_of_loss); i++)
            if (strstr(*warning, words_of_loss[i]))
                return *warning;
    if (entry->status == TM_STATUS_PARTIAL)
        return "the trace is cut short or damaged; what was readable is kept";
    return entry->events_lost > 0 ? "the recorder lost events, so totals are too low" : NULL;
}

void tm_migrate_entry(struct tm_pool *pool, const char *folder, struct tm_entry *entry)
{
    if (entry->version != 1 || entry->status == TM_STATUS_FAILED)
        return;
    take_outputs_as_parts(pool, entry);
    if (!entry->merge_options)
        entry->merge_options = find_merge_options(pool, entry, take_facts_from_profiles(pool, folder, entry));
    if (entry->covered == TM_UNKNOWN)
        entry->covered = entry->duration;
    entry->loss = find_loss(entry);
    entry->may_be_shaped = strcmp(entry->merge_options, tm_hash_text(pool, "")) != 0 &&
                           strcmp(entry->merge_options, tm_hash_text(pool, profile_setting(pool, entry))) != 0;
    entry->merge_names = entry->part_names;
    entry->merge_paths = entry->part_paths;
}
