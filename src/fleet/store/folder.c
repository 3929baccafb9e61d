#include "fleet/store/folder.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fleet/store/copies.h"
#include "fleet/store/migration.h"
#include "fleet/store/owner.h"

static bool has(const struct tm_interner *set, const char *text)
{
    return tm_interner_find(set, text, strlen(text)) != TM_ABSENT;
}

bool tm_folder_open(struct tm_pool *pool, const char *path, struct tm_folder *folder, struct tm_error *error)
{
    if (!tm_act_as_owner(pool, path, error))
        return false;
    *folder = (struct tm_folder){.pool = pool, .path = path, .manifest = tm_manifest_open(pool, path, error)};
    if (!folder->manifest)
        return false;
    if (!tm_manifest_lock(folder->manifest, error))
        return false;
    if (tm_migrate_folder(folder->manifest, error))
        folder->journal = tm_journal_open(pool, path, error);
    tm_manifest_unlock(folder->manifest);
    return folder->journal != NULL;
}

/* -1 if it is no file. */
static int64_t size_of(const struct tm_folder *folder, const char *relative)
{
    struct tm_pool *scratch = tm_pool_child(folder->pool);
    struct stat status;
    bool is_file = stat(tm_path_in(scratch, folder->path, relative), &status) == 0 && S_ISREG(status.st_mode);
    tm_pool_destroy(scratch);
    return is_file ? status.st_size : -1;
}

bool tm_folder_has_file(const struct tm_folder *folder, const char *relative)
{
    return size_of(folder, relative) > 0;
}

/* Of all outputs, only folded stacks can rightly be empty. */
static bool all_exist(const struct tm_folder *folder, const tm_strings *paths, bool may_lack_stacks)
{
    TM_EACH(const char *const, path, paths) {
        int64_t least = may_lack_stacks && tm_ends_with(*path, ".folded") ? 0 : 1;
        if (size_of(folder, *path) < least)
            return false;
    }
    return true;
}

bool tm_folder_holds(const struct tm_folder *folder, const struct tm_entry *entry)
{
    bool may_lack_stacks = entry->samples == 0;
    for (size_t i = 0; i < entry->totals.count; i++)
        may_lack_stacks |= entry->totals.at[i].value == 0;
    return !tm_journal_find(folder->journal, entry->name).unrecorded && all_exist(folder, &entry->part_paths, false) &&
           all_exist(folder, &entry->merge_paths, false) && all_exist(folder, &entry->outputs, may_lack_stacks);
}

bool tm_folder_stores(const struct tm_folder *folder, struct tm_pool *scratch, const struct tm_entry *entry,
                      const char *part_name, const char *relative)
{
    if (!tm_folder_has_file(folder, relative))
        return false;
    enum tm_kinship kinship;
    const struct tm_manifest_line *line = tm_find_original(folder->manifest, scratch, entry, &kinship);
    struct tm_entry original;
    if (!line || !tm_manifest_entry(folder->manifest, line, scratch, &original))
        return false;
    const char *stored = tm_entry_part(&original, part_name);
    return stored && strcmp(stored, relative) == 0;
}

bool tm_folder_result(const struct tm_folder *folder, const char *name, struct tm_pool *pool, struct tm_entry *entry)
{
    const struct tm_manifest_line *line = tm_manifest_line_named(folder->manifest, name);
    return line && line->has_result && !line->is_displaced && tm_manifest_entry(folder->manifest, line, pool, entry);
}

static bool supersedes(const struct tm_entry *entry, const struct tm_manifest_line *line, enum tm_kinship kinship,
                       bool redo)
{
    bool is_truer = entry->method > line->method || !line->fingerprint;
    return kinship == TM_KIN_LONGER || (kinship == TM_KIN_SAME && (redo || is_truer));
}

bool tm_folder_superseded(const struct tm_folder *folder, const struct tm_entry *entry, bool redo, struct tm_pool *pool,
                          struct tm_entry *superseded, enum tm_kinship *kinship)
{
    const struct tm_manifest_line *line = tm_find_original(folder->manifest, pool, entry, kinship);
    return line && supersedes(entry, line, *kinship, redo) &&
           tm_manifest_entry(folder->manifest, line, pool, superseded);
}

/* Has the files of `old` removed when the folder is compacted, unless some entry lists them then. */
static bool outdate(struct tm_folder *folder, struct tm_pool *scratch, const struct tm_entry *old,
                    struct tm_error *error)
{
    tm_strings paths = tm_entry_paths(scratch, old);
    TM_EACH(const char *, path, &paths)
        if (!tm_journal_note(folder->journal, TM_JOURNAL_OUTDATED, old->name, *path, error))
            return false;
    return true;
}

static void inherit_outputs(struct tm_folder *folder, struct tm_pool *scratch, struct tm_entry *entry,
                            const struct tm_entry *old)
{
    struct tm_interner listed = tm_interner_make(scratch);
    TM_EACH(const char *, path, &entry->outputs)
        tm_intern_string(&listed, *path);
    const tm_strings *const lists[] = {&old->outputs, &old->earlier_outputs};
    for (size_t i = 0; i < TM_COUNT(lists); i++) {
        TM_EACH(const char *const, path, lists[i]) {
            if (!has(&listed, *path) && size_of(folder, *path) >= 0)
                TM_PUSH(scratch, &entry->earlier_outputs, *path);
            tm_intern_string(&listed, *path);
        }
    }
}

static bool append(struct tm_folder *folder, struct tm_pool *scratch, const struct tm_entry *entry,
                   struct tm_error *error)
{
    if (!tm_manifest_lock(folder->manifest, error))
        return false;
    bool appended = tm_manifest_append(folder->manifest, scratch, entry, error) &&
                    tm_journal_note(folder->journal, TM_JOURNAL_RECORDED, entry->name, "", error);
    tm_manifest_unlock(folder->manifest);
    return appended;
}

/* NAME~HASH. The hash is of the recording, so the same history gives the same names. */
static const char *name_aside(const struct tm_folder *folder, struct tm_pool *scratch, const struct tm_entry *old)
{
    const char *identity = old->fingerprint ? old->fingerprint : old->stamp;
    for (unsigned attempt = 1;; attempt++) {
        const char *name = tm_name_aside(scratch, old->name, identity, attempt);
        if (!tm_manifest_line_named(folder->manifest, name))
            return name;
    }
}

static tm_strings paths_aside(struct tm_pool *scratch, const tm_strings *paths, const char *old_name, const char *name)
{
    tm_strings moved = {0};
    TM_EACH(const char *const, path, paths) {
        bool is_named_after_it = tm_starts_with(*path, old_name);
        TM_PUSH(scratch, &moved,
                is_named_after_it ? tm_format(scratch, "%s%s", name, *path + strlen(old_name)) : *path);
    }
    return moved;
}

/* An output that the user has removed cannot be moved, which does no harm. */
static void move_files(const struct tm_folder *folder, struct tm_pool *scratch, const tm_strings *from,
                       const tm_strings *to)
{
    for (size_t i = 0; i < from->count && i < to->count; i++)
        rename(tm_path_in(scratch, folder->path, from->at[i]), tm_path_in(scratch, folder->path, to->at[i]));
}

/* The stored files do not move, so the result is whole at every moment. */
static bool set_aside(struct tm_folder *folder, struct tm_pool *scratch, const struct tm_entry *old,
                      struct tm_error *error)
{
    struct tm_entry moved = *old;
    moved.name = moved.file = name_aside(folder, scratch, old);
    moved.stamp = "";
    moved.index = 0;
    moved.traces = 1;
    moved.outputs = paths_aside(scratch, &old->outputs, old->name, moved.name);
    moved.earlier_outputs = paths_aside(scratch, &old->earlier_outputs, old->name, moved.name);
    if (!append(folder, scratch, &moved, error))
        return false;
    move_files(folder, scratch, &old->outputs, &moved.outputs);
    move_files(folder, scratch, &old->earlier_outputs, &moved.earlier_outputs);
    return true;
}

/* Whether it is a copy that can be dropped. What a copy adds is written to its original's line only when the folder is
 * compacted, which a killed run has not done. */
static bool is_spare(const struct tm_folder *folder, struct tm_pool *scratch, const struct tm_entry *entry)
{
    if (!entry->same_as)
        return false;
    const struct tm_manifest_line *original = tm_manifest_line_named(folder->manifest, entry->same_as);
    struct tm_entry alone, with_copies;
    if (!tm_manifest_parse(folder->manifest, original, scratch, &alone) ||
        !tm_manifest_entry(folder->manifest, original, scratch, &with_copies) ||
        alone.labels.count != with_copies.labels.count || alone.part_paths.count != with_copies.part_paths.count)
        return false;
    for (size_t i = 0; i < alone.part_paths.count; i++)
        if (strcmp(alone.part_paths.at[i], with_copies.part_paths.at[i]) != 0)
            return false;
    return true;
}

bool tm_folder_make_way(struct tm_folder *folder, struct tm_pool *scratch, const struct tm_entry *unfinished,
                        struct tm_error *error)
{
    struct tm_entry old;
    if (!tm_folder_result(folder, unfinished->name, scratch, &old))
        return true;
    tm_manifest_line_named(folder->manifest, old.name)->is_displaced = true;
    bool is_free = is_spare(folder, scratch, &old) ? outdate(folder, scratch, &old, error)
                                                   : set_aside(folder, scratch, &old, error);
    return is_free && append(folder, scratch, unfinished, error);
}

/* A recording keeps its labels when another of its lines becomes the original. */
static void join_recording(const struct tm_folder *folder, struct tm_pool *scratch, struct tm_entry *entry, bool redo)
{
    enum tm_kinship kinship;
    const struct tm_manifest_line *line = tm_find_original(folder->manifest, scratch, entry, &kinship);
    if (!line || strcmp(line->name, entry->name) == 0)
        return;
    entry->same_as = line->name;
    entry->revision = TM_MAX(entry->revision, line->revision + redo);
    struct tm_entry original;
    if (!redo && supersedes(entry, line, kinship, redo) &&
        tm_manifest_entry(folder->manifest, line, scratch, &original))
        tm_labels_overlay(scratch, &entry->labels, &original.labels);
}

/* So that the next run need not read the piece again. */
static bool note_seen(struct tm_folder *folder, struct tm_pool *scratch, struct tm_entry old,
                      const struct tm_entry *piece, struct tm_error *error)
{
    old.stamp = piece->stamp;
    old.index = piece->index;
    old.traces = piece->traces;
    return append(folder, scratch, &old, error);
}

bool tm_folder_record(struct tm_folder *folder, struct tm_pool *scratch, struct tm_entry *entry, bool redo,
                      enum tm_recorded *recorded, struct tm_error *error)
{
    struct tm_entry old;
    if (tm_folder_result(folder, entry->name, scratch, &old)) {
        *recorded = TM_KEPT_RESULT;
        if (!tm_entry_has_result(entry))
            return true;
        enum tm_kinship kinship = tm_entry_kinship(entry, &old);
        *recorded = TM_KEPT_LONGER;
        if (kinship == TM_KIN_SHORTER)
            return note_seen(folder, scratch, old, entry, error);
        if (kinship == TM_KIN_SAME)
            inherit_outputs(folder, scratch, entry, &old);
        if (!outdate(folder, scratch, &old, error))
            return false;
    }
    *recorded = TM_RECORDED;
    if (tm_entry_has_result(entry))
        join_recording(folder, scratch, entry, redo);
    return append(folder, scratch, entry, error);
}

/* False if some line cannot be read, so that a path may be missing. */
static bool list_paths(const struct tm_folder *folder, struct tm_pool *pool, struct tm_interner *listed)
{
    bool is_complete = !folder->manifest->text.faults[TM_FAULT_UNREADABLE].count;
    TM_EACH(const uint32_t, id, &folder->manifest->order) {
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_entry entry;
        tm_strings paths = {0};
        if (tm_manifest_parse(folder->manifest, &folder->manifest->lines.at[*id], scratch, &entry))
            paths = tm_entry_paths(scratch, &entry);
        else
            is_complete = false;
        TM_EACH(const char *, path, &paths)
            tm_intern_string(listed, *path);
        tm_pool_destroy(scratch);
    }
    return is_complete;
}

/* A run that was killed or failed may have replaced some outputs of an entry, so their options are no longer known.
 * The stored result is untouched. */
static bool disown_outputs(struct tm_folder *folder, const struct tm_manifest_file *file, struct tm_error *error)
{
    bool appended = true;
    for (uint32_t index = 0; appended && index < file->lines.count; index++) {
        const struct tm_manifest_line *line = tm_manifest_line_of(folder->manifest, file, index);
        if (!line || !line->has_result || !tm_journal_find(folder->journal, line->name).unrecorded)
            continue;
        struct tm_pool *scratch = tm_pool_child(folder->pool);
        struct tm_entry old;
        if (tm_manifest_entry(folder->manifest, line, scratch, &old)) {
            struct tm_entry entry = old;
            entry.options = "";
            entry.outputs = entry.earlier_outputs = (tm_strings){0};
            inherit_outputs(folder, scratch, &entry, &old);
            appended = tm_manifest_append(folder->manifest, scratch, &entry, error);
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
        if (!disown_outputs(folder, file, error))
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

/* A stored file goes only once its replacement is on the disk, so that a power failure cannot take both. */
static bool remove_unlisted(struct tm_folder *folder, struct tm_error *error)
{
    remove_temporaries(folder->path);
    if (!folder->journal->paths.count)
        return true;
    struct tm_pool *scratch = tm_pool_child(folder->pool);
    struct tm_interner listed = tm_interner_make(scratch), visited = tm_interner_make(scratch);
    bool knows_all_lines = list_paths(folder, scratch, &listed), is_flushed = false;
    TM_EACH(const char *, relative, &folder->journal->paths) {
        const char *path = tm_format(scratch, "%s/%s", folder->path, *relative);
        const char *parent = tm_copy(scratch, path, (size_t)(tm_base_name(path) - path));
        bool is_stored = tm_starts_with(*relative, TM_PARTS_FOLDER "/");
        bool is_unwanted = !has(&listed, *relative) && (knows_all_lines || !is_stored);
        if (is_unwanted && is_stored && !is_flushed) {
            if (!tm_flush_folder(scratch, folder->path, error))
                return false;
            is_flushed = true;
        }
        if (is_unwanted)
            unlink(path);
        if (!has(&visited, parent))
            remove_temporaries(parent);
        tm_intern_string(&visited, parent);
    }
    tm_pool_destroy(scratch);
    return true;
}

bool tm_folder_compact(struct tm_folder *folder, struct tm_error *error)
{
    if (!tm_manifest_lock(folder->manifest, error))
        return false;
    bool is_last = tm_journal_is_alone(folder->journal);
    if (!tm_journal_load(folder->journal, error) || (is_last && !clear_up(folder, error)) ||
        !tm_manifest_compact(folder->manifest, error))
        return false;
    if (is_last) {
        if (!remove_unlisted(folder, error))
            return false;
        unlink(folder->journal->path);
    }
    tm_journal_leave(folder->journal);
    return true;
}
