#include "fleet/store/folder.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has(const struct tm_interner *set, const char *text)
{
    return tm_interner_find(set, text, strlen(text)) != TM_ABSENT;
}

bool tm_folder_open(struct tm_pool *pool, const char *path, struct tm_folder *folder, struct tm_error *error)
{
    *folder = (struct tm_folder){.pool = pool, .path = path, .manifest = tm_manifest_open(pool, path, error)};
    if (!folder->manifest)
        return false;
    tm_manifest_lock(folder->manifest);
    folder->journal = tm_journal_open(pool, path, error);
    tm_manifest_unlock(folder->manifest);
    return folder->journal != NULL;
}

/* Of all outputs, only folded stacks can rightly be empty. */
static bool all_exist(const struct tm_folder *folder, const tm_strings *paths, bool may_lack_stacks)
{
    struct tm_pool *scratch = tm_pool_child(folder->pool);
    bool exist = true;
    TM_EACH(const char *const, path, paths) {
        struct stat status;
        exist = exist && stat(tm_format(scratch, "%s/%s", folder->path, *path), &status) == 0 &&
                S_ISREG(status.st_mode) && (status.st_size || (may_lack_stacks && tm_ends_with(*path, ".folded")));
    }
    tm_pool_destroy(scratch);
    return exist;
}

bool tm_folder_has_parts(const struct tm_folder *folder, const struct tm_entry *entry)
{
    return !tm_journal_find(folder->journal, entry->name).unrecorded && all_exist(folder, &entry->part_paths, false);
}

bool tm_folder_holds(const struct tm_folder *folder, const struct tm_entry *entry)
{
    bool may_lack_stacks = entry->samples == 0;
    for (size_t i = 0; i < entry->totals.count; i++)
        may_lack_stacks |= entry->totals.at[i].value == 0;
    return tm_folder_has_parts(folder, entry) && all_exist(folder, &entry->outputs, may_lack_stacks);
}

static tm_strings paths_of(struct tm_pool *pool, const struct tm_entry *entry)
{
    tm_strings paths = {0};
    const tm_strings *const lists[] = {&entry->outputs, &entry->earlier_outputs, &entry->part_paths};
    for (size_t i = 0; i < TM_COUNT(lists); i++)
        TM_EACH(const char *const, path, lists[i])
            TM_PUSH(pool, &paths, *path);
    return paths;
}

static bool inherit(struct tm_folder *folder, struct tm_pool *scratch, struct tm_entry *entry,
                    const struct tm_entry *old, struct tm_error *error)
{
    struct tm_interner listed = tm_interner_make(scratch);
    tm_strings paths = paths_of(scratch, entry);
    TM_EACH(const char *, path, &paths)
        tm_intern_string(&listed, *path);
    paths = paths_of(scratch, old);
    TM_EACH(const char *, path, &paths) {
        if (has(&listed, *path) || access(tm_format(scratch, "%s/%s", folder->path, *path), F_OK) != 0)
            continue;
        tm_intern_string(&listed, *path);
        bool is_spare_part = tm_starts_with(*path, ".parts/") && entry->status != TM_STATUS_FAILED;
        if (strcmp(old->stamp, entry->stamp) == 0 && !is_spare_part)
            TM_PUSH(scratch, &entry->earlier_outputs, *path);
        else if (!tm_journal_note(folder->journal, TM_JOURNAL_OUTDATED, old->name, *path, error))
            return false;
    }
    return true;
}

/* The first new entry of an input that changed, or that has another number of traces, replaces all of the old ones. */
bool tm_folder_record(struct tm_folder *folder, struct tm_pool *scratch, struct tm_entry *entry, struct tm_error *error)
{
    struct tm_manifest_file *file = tm_manifest_by_name(folder->manifest, entry->file);
    bool replaces_all = file && (file->traces != entry->traces || strcmp(file->stamp, entry->stamp) != 0);
    uint32_t end = replaces_all ? (uint32_t)file->lines.count : entry->index + 1;
    for (uint32_t index = replaces_all ? 0 : entry->index; file && index < end; index++) {
        struct tm_entry old;
        if (tm_manifest_entry(folder->manifest, file, index, scratch, &old) &&
            !inherit(folder, scratch, entry, &old, error))
            return false;
    }
    if (replaces_all)
        file->lines.count = 0;
    tm_manifest_lock(folder->manifest);
    bool recorded = tm_manifest_append(folder->manifest, scratch, entry, error) &&
                    tm_journal_note(folder->journal, TM_JOURNAL_RECORDED, entry->name, "", error);
    tm_manifest_unlock(folder->manifest);
    return recorded;
}

static struct tm_interner listed_paths(const struct tm_folder *folder, struct tm_pool *pool)
{
    struct tm_interner listed = tm_interner_make(pool);
    TM_EACH(const struct tm_manifest_file, file, &folder->manifest->files) {
        for (uint32_t index = 0; index < file->lines.count; index++) {
            struct tm_pool *scratch = tm_pool_child(pool);
            struct tm_entry entry;
            tm_strings paths = {0};
            if (tm_manifest_entry(folder->manifest, file, index, scratch, &entry))
                paths = paths_of(scratch, &entry);
            TM_EACH(const char *, path, &paths)
                tm_intern_string(&listed, *path);
            tm_pool_destroy(scratch);
        }
    }
    return listed;
}

/* A killed run may have replaced some files of an entry. They stay, but no longer count as its result. */
static bool fail_half_replaced(struct tm_folder *folder, const struct tm_manifest_file *file, struct tm_error *error)
{
    bool appended = true;
    for (uint32_t index = 0; appended && index < file->lines.count; index++) {
        struct tm_pool *scratch = tm_pool_child(folder->pool);
        struct tm_entry old;
        if (tm_manifest_entry(folder->manifest, file, index, scratch, &old) &&
            tm_journal_find(folder->journal, old.name).unrecorded) {
            struct tm_entry entry = old;
            entry.status = TM_STATUS_FAILED;
            entry.error = "a run was stopped while it replaced the outputs; run the batch on this input again";
            entry.outputs = entry.earlier_outputs = entry.part_names = entry.part_paths = (tm_strings){0};
            entry.totals.count = 0;
            appended = inherit(folder, scratch, &entry, &old, error) &&
                       tm_manifest_append(folder->manifest, scratch, &entry, error);
        }
        tm_pool_destroy(scratch);
    }
    return appended;
}

static bool clear_up(struct tm_folder *folder, struct tm_error *error)
{
    bool was_interrupted = false;
    TM_EACH(const struct tm_journal_name, state, &folder->journal->by_name)
        was_interrupted |= state->unrecorded;
    if (!was_interrupted)
        return true;
    if (!tm_manifest_load(folder->manifest, error))
        return false;
    TM_EACH(const struct tm_manifest_file, file, &folder->manifest->files)
        if (!fail_half_replaced(folder, file, error))
            return false;
    return true;
}

/* A file that replaces another has such a name for a moment, and keeps it if its writer is killed just then. */
static void remove_temporaries(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *file; (file = readdir(folder));)
        if (tm_starts_with(file->d_name, ".tracemill-") && tm_ends_with(file->d_name, ".tmp"))
            unlinkat(dirfd(folder), file->d_name, 0);
    closedir(folder);
}

static void remove_unlisted(struct tm_folder *folder)
{
    remove_temporaries(folder->path);
    if (!folder->journal->paths.count)
        return;
    struct tm_pool *scratch = tm_pool_child(folder->pool);
    struct tm_interner listed = listed_paths(folder, scratch), visited = tm_interner_make(scratch);
    TM_EACH(const char *, relative, &folder->journal->paths) {
        const char *path = tm_format(scratch, "%s/%s", folder->path, *relative);
        const char *parent = tm_copy(scratch, path, (size_t)(tm_base_name(path) - path));
        if (!has(&listed, *relative))
            unlink(path);
        if (!has(&visited, parent))
            remove_temporaries(parent);
        tm_intern_string(&visited, parent);
    }
    tm_pool_destroy(scratch);
}

bool tm_folder_settle(struct tm_folder *folder, tm_ids *order, struct tm_error *error)
{
    tm_manifest_lock(folder->manifest);
    bool is_last = tm_journal_is_alone(folder->journal);
    if (!tm_journal_load(folder->journal, error) || (is_last && !clear_up(folder, error)) ||
        !tm_manifest_settle(folder->manifest, order, error))
        return false;
    if (is_last) {
        remove_unlisted(folder);
        unlink(folder->journal->path);
    }
    tm_journal_leave(folder->journal);
    return true;
}
