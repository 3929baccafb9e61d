#include "fleet/store/results.h"

#include <errno.h>
#include <unistd.h>

#include "io/source.h"

bool tm_is_batch_folder(struct tm_pool *pool, const char *path)
{
    return access(tm_format(pool, "%s/" TM_MANIFEST_NAME, path), F_OK) == 0;
}

struct tm_results *tm_results_of(struct tm_pool *pool, const char *folder, struct tm_manifest *manifest)
{
    struct tm_results *results = TM_NEW(pool, struct tm_results);
    *results = (struct tm_results){.folder = folder, .manifest = manifest, .places = manifest->order};
    return results;
}

struct tm_results *tm_results_open(struct tm_pool *pool, const char *folder, struct tm_error *error)
{
    if (!tm_check_not_perf_folder(pool, folder, error)) {
        tm_error_locate(error, folder);
        return NULL;
    }
    if (!tm_is_batch_folder(pool, folder)) {
        tm_error_set(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                     "%s has no " TM_MANIFEST_NAME "; give a folder that `tracemill batch TRACES -o DIR` wrote",
                     folder);
        return NULL;
    }
    struct tm_manifest *manifest = tm_manifest_open(pool, folder, error);
    return manifest ? tm_results_of(pool, folder, manifest) : NULL;
}

const char *tm_result_path(const struct tm_stored_result *result, const char *name)
{
    TM_EACH(const struct tm_result_file, file, &result->files)
        if (name ? strcmp(file->name, name) == 0 : strcmp(file->name, TM_GC_PART) != 0)
            return file->path;
    return NULL;
}

bool tm_results_read(const struct tm_results *results, size_t place, struct tm_pool *pool,
                     struct tm_stored_result *result)
{
    const struct tm_manifest_line *line = &results->manifest->lines.at[results->places.at[place]];
    *result = (struct tm_stored_result){0};
    struct tm_entry *entry = &result->entry;
    if (!tm_manifest_entry(results->manifest, line, pool, entry) || entry->status == TM_STATUS_FAILED || entry->same_as)
        return false;
    for (size_t i = 0; i < entry->part_names.count; i++) {
        struct tm_result_file file = {.name = entry->part_names.at[i],
                                      .path = tm_format(pool, "%s/%s", results->folder, entry->part_paths.at[i])};
        TM_PUSH(pool, &result->files, file);
    }
    /* That the last run's options left nothing to write says nothing of what is stored. */
    if (entry->status == TM_STATUS_SKIPPED && (entry->earlier_outputs.count || tm_result_path(result, NULL)))
        entry->status = TM_STATUS_OK;
    return true;
}

bool tm_is_missing(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

bool tm_count_if_missing(struct tm_missing_files *missing, const char *path)
{
    if (!tm_is_missing(path))
        return false;
    if (!missing->count++)
        missing->first = tm_copy_string(missing->notes->pool, path);
    return true;
}

void tm_warn_of_missing_files(const struct tm_missing_files *missing)
{
    if (missing->count)
        tm_warn(
            missing->notes,
            "left out %zu of the stored files as missing, such as %s; copy the folder with its hidden " TM_PARTS_FOLDER
            ", or run the batch on the traces again",
            missing->count, missing->first);
}
