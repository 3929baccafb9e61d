#include "fleet/store/gather.h"

#include <unistd.h>

#include "fleet/store/copies.h"
#include "fleet/store/hash_text.h"
#include "io/sink.h"
#include "pipeline/replacing.h"

/* A line of another folder, and the name that is reserved for it. */
struct transfer {
    const struct tm_results *source;
    const struct tm_manifest_line *line;
    const char *name;
    bool keeps_input; /* a batch here may resume it, since its input has the name that it had there */
};

struct gathering {
    struct tm_folder *folder;
    struct tm_gather_counts *counts;
    TM_VEC(struct transfer) transfers;
};

static bool exists(struct tm_pool *scratch, const char *folder, const char *relative)
{
    return access(tm_path_in(scratch, folder, relative), F_OK) == 0;
}

/* The entry without the stored files that its folder has lost, whose paths are added to `missing`. */
static bool read_entry(const struct transfer *transfer, struct tm_pool *scratch, struct tm_entry *entry,
                       tm_strings *missing, struct tm_error *error)
{
    const char *folder = transfer->source->folder;
    struct tm_entry listed;
    if (!tm_manifest_entry(transfer->source->manifest, transfer->line, scratch, &listed))
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "%s can no longer be read; run the same command again",
                       transfer->source->manifest->text.path);
    *entry = listed;
    for (size_t i = 0; i < listed.part_paths.count; i++)
        if (!exists(scratch, folder, listed.part_paths.at[i]))
            TM_PUSH(scratch, missing, tm_path_in(scratch, folder, listed.part_paths.at[i]));
    if (missing->count) {
        entry->part_names = entry->part_paths = (tm_strings){0};
        memset(&entry->totals, 0, sizeof entry->totals);
        for (size_t i = 0; i < listed.part_paths.count; i++)
            if (exists(scratch, folder, listed.part_paths.at[i]))
                tm_entry_take_part(scratch, entry, &listed, listed.part_names.at[i]);
    }
    TM_EACH(const char *, path, &listed.merge_paths) {
        if (!exists(scratch, folder, *path)) {
            entry->merge_options = "";
            entry->merge_names = entry->merge_paths = (tm_strings){0};
        }
    }
    return true;
}

/* Whether `known` has all that `entry` could bring. */
static bool covers(const struct tm_entry *known, const struct tm_entry *entry)
{
    if (!tm_entry_has_result(entry))
        return strcmp(known->input, entry->input) == 0;
    if (!tm_entry_has_result(known))
        return false;
    enum tm_kinship kinship = tm_entry_kinship(entry, known);
    bool has_better_parts = kinship == TM_KIN_SAME && known->is_mixed && !entry->is_mixed;
    if (kinship == TM_KIN_DIFFERENT || kinship == TM_KIN_LONGER || has_better_parts)
        return false;
    TM_EACH(const char *const, name, &entry->part_names)
        if (!tm_entry_part(known, *name))
            return false;
    TM_EACH(const struct tm_entry_label, label, &entry->labels)
        if (!tm_entry_label(known, label->key))
            return false;
    return known->method >= entry->method && known->revision >= entry->revision;
}

static bool is_reserved(const struct tm_journal *journal, const char *name)
{
    struct tm_journal_name state = tm_journal_find(journal, name);
    return state.input && (state.run == journal->run || tm_journal_is_running(journal, state.run));
}

enum name_use { NAME_IS_FREE, NAME_IS_TAKEN, NAME_HAS_THE_RESULT };

static enum name_use use_of(const struct tm_folder *folder, struct tm_pool *scratch, const char *name,
                            const struct tm_entry *entry)
{
    const struct tm_manifest_line *line = tm_manifest_line_named(folder->manifest, name);
    struct tm_entry known;
    bool is_known = line && tm_manifest_entry(folder->manifest, line, scratch, &known);
    if (is_known && covers(&known, entry))
        return NAME_HAS_THE_RESULT;
    if (is_reserved(folder->journal, name))
        return NAME_IS_TAKEN;
    bool is_own_failure = is_known && !line->has_result && strcmp(known.input, entry->input) == 0;
    return is_own_failure || (!line && !tm_manifest_by_name(folder->manifest, name)) ? NAME_IS_FREE : NAME_IS_TAKEN;
}

/* Its own name, or else NAME~HASH. NULL if the folder has the result already. */
static const char *choose_name(const struct tm_folder *folder, struct tm_pool *scratch, const struct tm_entry *entry)
{
    const char *identity = entry->fingerprint ? entry->fingerprint : entry->input;
    const char *name = entry->name;
    for (unsigned attempt = 1;; attempt++) {
        enum name_use use = use_of(folder, scratch, name, entry);
        if (use != NAME_IS_TAKEN)
            return use == NAME_IS_FREE ? name : NULL;
        name = tm_name_aside(scratch, entry->name, identity, attempt);
    }
}

/* The traces of an archive share the name of their input. */
static bool may_name_input(const struct tm_folder *folder, const struct tm_results *source,
                           const struct tm_entry *entry)
{
    if (is_reserved(folder->journal, entry->file))
        return strcmp(tm_journal_find(folder->journal, entry->file).input, source->folder) == 0;
    const struct tm_manifest_file *file = tm_manifest_by_name(folder->manifest, entry->file);
    return !file || strcmp(file->input, entry->input) == 0;
}

static bool plan_line(struct gathering *gathering, struct tm_pool *scratch, struct transfer transfer,
                      struct tm_error *error)
{
    struct tm_folder *folder = gathering->folder;
    struct tm_gather_counts *counts = gathering->counts;
    struct tm_entry entry;
    tm_strings missing = {0};
    if (!read_entry(&transfer, scratch, &entry, &missing, error))
        return false;
    if (missing.count && !counts->first_missing)
        counts->first_missing = tm_copy_string(folder->pool, missing.at[0]);
    counts->missing_files += (int64_t)missing.count;
    if (missing.count && !entry.part_names.count)
        return true;
    const char *name = choose_name(folder, scratch, &entry);
    if (!name) {
        counts->unchanged++;
        return true;
    }
    transfer.name = tm_copy_string(folder->pool, name);
    transfer.keeps_input = name == entry.name && may_name_input(folder, transfer.source, &entry);
    TM_PUSH(folder->pool, &gathering->transfers, transfer);
    bool is_member = transfer.keeps_input && strcmp(entry.file, name) != 0;
    return tm_journal_reserve(folder->journal, name, transfer.source->folder, error) &&
           (!is_member || tm_journal_reserve(folder->journal, entry.file, transfer.source->folder, error));
}

static bool reserve_names(struct gathering *gathering, const tm_results_list *sources, struct tm_error *error)
{
    struct tm_folder *folder = gathering->folder;
    if (!tm_manifest_lock(folder->manifest, error) || !tm_manifest_load(folder->manifest, error) ||
        !tm_journal_load(folder->journal, error))
        return false;
    TM_EACH(const struct tm_results *const, source, sources) {
        TM_EACH(const uint32_t, id, &(*source)->places) {
            struct tm_pool *scratch = tm_pool_child(folder->pool);
            struct transfer transfer = {.source = *source, .line = &(*source)->manifest->lines.at[*id]};
            if (!plan_line(gathering, scratch, transfer, error))
                return false;
            tm_pool_destroy(scratch);
        }
    }
    tm_manifest_unlock(folder->manifest);
    return true;
}

/* The files of one entry on their way. */
struct copying {
    const struct tm_folder *folder;
    const struct transfer *transfer;
    struct tm_pool *pool;
    tm_strings parts_from, parts_to; /* those copied so far, since a merge usually takes the stored parts */
};

static bool copy_file(const struct copying *copying, const char *from, const char *to, struct tm_error *error)
{
    const char *path = tm_path_in(copying->pool, copying->folder->path, to);
    return tm_check_replaceable(copying->pool, path, false, error) &&
           tm_journal_note(copying->folder->journal, TM_JOURNAL_WRITING, copying->transfer->name, to, error) &&
           tm_copy_file(copying->pool, tm_path_in(copying->pool, copying->transfer->source->folder, from), path, error);
}

/* A stored file never replaces another, which some other line may list. */
static const char *path_of_part(const struct copying *copying, const char *from)
{
    const char *path = from;
    for (unsigned attempt = 1;
         !tm_starts_with(path, TM_PARTS_FOLDER "/") || exists(copying->pool, copying->folder->path, path); attempt++) {
        const char *seed = tm_format(copying->pool, "%s\n%s\n%u", copying->transfer->name, from, attempt);
        path =
            tm_format(copying->pool, TM_PARTS_FOLDER "/%s.%s", tm_hash_text(copying->pool, seed), tm_base_name(from));
    }
    return path;
}

static bool copy_parts(struct copying *copying, tm_strings *paths, struct tm_error *error)
{
    tm_strings copies = {0};
    TM_EACH(const char *, from, paths) {
        size_t done = 0;
        while (done < copying->parts_from.count && strcmp(copying->parts_from.at[done], *from) != 0)
            done++;
        if (done == copying->parts_from.count) {
            const char *to = path_of_part(copying, *from);
            TM_PUSH(copying->pool, &copying->parts_from, *from);
            TM_PUSH(copying->pool, &copying->parts_to, to);
            if (!copy_file(copying, *from, to, error))
                return false;
        }
        TM_PUSH(copying->pool, &copies, copying->parts_to.at[done]);
    }
    *paths = copies;
    return true;
}

/* Outputs that the user has removed are left out. */
static bool copy_outputs(const struct copying *copying, const char *old_name, tm_strings *paths, struct tm_error *error)
{
    tm_strings copies = {0};
    TM_EACH(const char *, from, paths) {
        if (!tm_starts_with(*from, old_name) || !exists(copying->pool, copying->transfer->source->folder, *from))
            continue;
        const char *to = tm_format(copying->pool, "%s%s", copying->transfer->name, *from + strlen(old_name));
        if (!copy_file(copying, *from, to, error))
            return false;
        TM_PUSH(copying->pool, &copies, to);
    }
    *paths = copies;
    return true;
}

static bool carry_over(struct tm_folder *folder, struct tm_pool *scratch, const struct transfer *transfer,
                       struct tm_error *error)
{
    struct tm_entry entry;
    if (!read_entry(transfer, scratch, &entry, &(tm_strings){0}, error))
        return false;
    struct copying copying = {.folder = folder, .transfer = transfer, .pool = scratch};
    size_t outputs = entry.outputs.count;
    if (!copy_parts(&copying, &entry.part_paths, error) || !copy_parts(&copying, &entry.merge_paths, error) ||
        !copy_outputs(&copying, entry.name, &entry.outputs, error) ||
        !copy_outputs(&copying, entry.name, &entry.earlier_outputs, error))
        return false;
    if (entry.outputs.count < outputs)
        entry.options = ""; /* so a batch on its input writes them again */
    entry.name = transfer->name;
    if (!transfer->keeps_input) {
        entry.file = entry.name;
        entry.stamp = "";
        entry.index = 0;
        entry.traces = 1;
    }
    enum tm_recorded recorded;
    return tm_folder_record(folder, scratch, &entry, false, &recorded, error);
}

bool tm_folder_gather(struct tm_folder *folder, const tm_results_list *sources, struct tm_gather_counts *counts,
                      struct tm_error *error)
{
    struct gathering gathering = {.folder = folder, .counts = counts};
    if (!reserve_names(&gathering, sources, error))
        return false;
    TM_EACH(const struct transfer, transfer, &gathering.transfers) {
        struct tm_pool *scratch = tm_pool_child(folder->pool);
        if (!carry_over(folder, scratch, transfer, error))
            return false;
        tm_pool_destroy(scratch);
        counts->gathered++;
    }
    return true;
}
