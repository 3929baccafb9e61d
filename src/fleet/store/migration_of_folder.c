/* migration_of_folder.c: the part of the migration that writes. */
#include <unistd.h>

#include "base/table.h"
#include "fleet/store/hash_text.h"
#include "fleet/store/lock.h"
#include "fleet/store/migration.h"
#include "io/sink.h"

/* Where a part that is an output is kept from now on. NULL for any other part. */
static const char *path_aside(struct tm_pool *pool, const struct tm_entry *entry, const char *part)
{
    bool is_output = false;
    TM_EACH(const char *const, output, &entry->outputs)
        is_output |= strcmp(*output, part) == 0;
    if (!is_output || !tm_starts_with(part, entry->name))
        return NULL;
    const char *key = tm_format(pool, "%s\n%s\n", entry->name, entry->stamp);
    return tm_format(pool, TM_PARTS_FOLDER "/%s%s", tm_hash_text(pool, key), part + strlen(entry->name));
}

static bool copy_parts(struct tm_manifest *manifest, struct tm_pool *scratch, struct tm_entry *entry,
                       struct tm_error *error)
{
    TM_EACH(const char *, part, &entry->part_paths) {
        const char *aside = path_aside(scratch, entry, *part),
                   *from = tm_path_in(scratch, manifest->text.folder, *part);
        bool is_to_copy = aside && access(from, F_OK) == 0;
        if (is_to_copy && !tm_copy_file(scratch, from, tm_path_in(scratch, manifest->text.folder, aside), error))
            return false;
    }
    return true;
}

static bool write_line(struct tm_manifest *manifest, struct tm_pool *scratch, struct tm_entry *entry,
                       struct tm_error *error)
{
    TM_EACH(const char *, part, &entry->part_paths) {
        const char *aside = path_aside(scratch, entry, *part);
        *part = aside ? aside : *part;
    }
    entry->merge_paths = entry->part_paths;
    return tm_manifest_append(manifest, scratch, entry, error);
}

static bool for_earlier_lines(struct tm_manifest *manifest,
                              bool (*step)(struct tm_manifest *, struct tm_pool *, struct tm_entry *,
                                           struct tm_error *),
                              struct tm_error *error)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < manifest->order.count; i++) {
        const struct tm_manifest_line *line = &manifest->lines.at[manifest->order.at[i]];
        struct tm_pool *scratch = tm_pool_child(manifest->pool);
        struct tm_entry entry;
        if (line->is_earlier && tm_manifest_parse(manifest, line, scratch, &entry))
            is_done = step(manifest, scratch, &entry, error);
        tm_pool_destroy(scratch);
    }
    return is_done;
}

static bool has_earlier_lines(const struct tm_manifest *manifest)
{
    TM_EACH(const uint32_t, id, &manifest->order)
        if (manifest->lines.at[*id].is_earlier)
            return true;
    return false;
}

bool tm_migrate_folder(struct tm_manifest *manifest, struct tm_error *error)
{
    if (!has_earlier_lines(manifest))
        return true;
    /* Another run may have done it since the manifest was loaded. The copies must be on the disk before a line names
     * them. */
    return tm_manifest_load(manifest, error) && for_earlier_lines(manifest, copy_parts, error) &&
           tm_flush_folder(manifest->pool, manifest->text.folder, error) &&
           for_earlier_lines(manifest, write_line, error) && tm_manifest_compact(manifest, error) &&
           tm_manifest_load(manifest, error);
}
