#include "fleet/store/results.h"

#include <unistd.h>

#include "write/formats.h"

/* The formats of profiles that can be read back, the most faithful first. */
static const char *const readable_formats[] = {"pprof", "folded", "speedscope"};

bool tm_is_batch_folder(struct tm_pool *pool, const char *path)
{
    return access(tm_format(pool, "%s/" TM_MANIFEST_NAME, path), F_OK) == 0;
}

static int by_name(const void *left, const void *right, void *context)
{
    const struct tm_manifest *manifest = context;
    const struct tm_result_place *a = left, *b = right;
    if (a->file != b->file)
        return strcmp(manifest->files.at[a->file].name, manifest->files.at[b->file].name);
    return (a->index > b->index) - (a->index < b->index);
}

struct tm_results *tm_results_open(struct tm_pool *pool, const char *folder, struct tm_error *error)
{
    if (!tm_is_batch_folder(pool, folder)) {
        tm_error_set(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                     "%s has no " TM_MANIFEST_NAME "; give a folder that `tracemill batch TRACES -o DIR` wrote",
                     folder);
        return NULL;
    }
    struct tm_manifest *manifest = tm_manifest_open(pool, folder, error);
    if (!manifest)
        return NULL;
    struct tm_results *results = TM_NEW(pool, struct tm_results);
    *results = (struct tm_results){.folder = folder, .manifest = manifest};
    for (uint32_t file = 0; file < manifest->files.count; file++)
        for (uint32_t index = 0; index < manifest->files.at[file].lines.count; index++)
            if (manifest->files.at[file].lines.at[index].size)
                TM_PUSH(pool, &results->places, (struct tm_result_place){.file = file, .index = index});
    TM_SORT(pool, &results->places, by_name, manifest);
    return results;
}

const char *tm_result_path(const struct tm_result *result, const char *name)
{
    TM_EACH(const struct tm_result_file, file, &result->files)
        if (name ? strcmp(file->name, name) == 0 : strcmp(file->name, TM_GC_PART) != 0)
            return file->path;
    return NULL;
}

static void add_file(const struct tm_results *results, struct tm_pool *pool, struct tm_result *result, const char *name,
                     const char *relative)
{
    if (tm_result_path(result, name))
        return;
    struct tm_result_file file = {.name = name, .path = tm_format(pool, "%s/%s", results->folder, relative)};
    TM_PUSH(pool, &result->files, file);
}

/* PROFILE, if `output` is NAME.PROFILE.EXTENSION; otherwise NULL. */
static const char *profile_of(struct tm_pool *pool, const char *output, const char *name, const char *extension)
{
    size_t start = strlen(name) + strlen("."), size = strlen(output);
    if (size <= start + strlen(extension) || !tm_starts_with(output, name) || !tm_ends_with(output, extension))
        return NULL;
    return tm_copy(pool, output + start, size - start - strlen(extension));
}

/* Earlier releases kept parts only with --merge. */
static void add_outputs(const struct tm_results *results, struct tm_pool *pool, struct tm_result *result)
{
    const struct tm_entry *entry = &result->entry;
    for (size_t i = 0; i < TM_COUNT(readable_formats); i++) {
        const char *extension = tm_format_named(readable_formats[i])->extension;
        TM_EACH(const char *const, output, &entry->outputs) {
            const char *profile = profile_of(pool, *output, entry->name, extension);
            if (profile)
                add_file(results, pool, result, profile, *output);
        }
    }
    TM_EACH(const char *const, output, &entry->outputs)
        if (tm_ends_with(*output, tm_format_named("gc-csv")->extension))
            add_file(results, pool, result, TM_GC_PART, *output);
}

bool tm_results_read(const struct tm_results *results, size_t place, struct tm_pool *pool, struct tm_result *result)
{
    struct tm_result_place at = results->places.at[place];
    const struct tm_manifest_file *file = &results->manifest->files.at[at.file];
    *result = (struct tm_result){0};
    struct tm_entry *entry = &result->entry;
    if (!tm_manifest_entry(results->manifest, file, at.index, pool, entry) || entry->status == TM_STATUS_FAILED)
        return false;
    for (size_t i = 0; i < entry->part_names.count; i++)
        add_file(results, pool, result, entry->part_names.at[i], entry->part_paths.at[i]);
    add_outputs(results, pool, result);
    return true;
}
