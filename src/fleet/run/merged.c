/* merged.c: --merge. It is made from files that each trace left, so a resumed run gives the same bytes as an unbroken
 * one. */
#include <dirent.h>
#include <unistd.h>

#include "base/escape.h"
#include "fleet/run/batch.h"
#include "fleet/run/earlier_options.h"
#include "fleet/store/label_columns.h"
#include "import/import.h"
#include "io/input.h"
#include "model/gc_columns.h"
#include "transform/merge.h"

/* Some of the manifest's traces, for a warning. */
struct tally {
    size_t count;
    const char *first;
};

struct merging {
    struct tm_pool *pool;
    const struct tm_batch_options *options;
    struct tm_interner labels;
    TM_VEC(struct tm_merger) mergers; /* by label */
    struct tm_sink *table;
    struct tm_label_columns label_columns;
    const struct tm_folder *folder;
    struct tm_interner written; /* names of merged files */
    struct tally all, merged, other_options, incomplete, other_method, without_rows;
    struct tm_interner agreeing; /* the options of earlier releases that were found to agree with these */
};

/* `trace` keeps the place that it had in the first release. Columns that were added since then follow it. */
enum { COLUMNS_BEFORE_TRACE = 33 };

/* Writes the comma after a row's first `cells` cells, and the name of the trace if that is its place. */
static void end_cell(struct tm_text *out, size_t cells, const struct tm_entry *entry)
{
    tm_put_char(out, ',');
    if (cells == COLUMNS_BEFORE_TRACE) {
        tm_put_csv(out, entry->name);
        tm_put_char(out, ',');
    }
}

static void end_row(struct merging *merging, size_t cells, const struct tm_entry *entry)
{
    struct tm_text *out = tm_sink_text(merging->table);
    for (; cells < TM_GC_COLUMNS; cells++)
        end_cell(out, cells, entry);
    tm_put_label_cells(out, &merging->label_columns, entry);
    tm_put(out, "\r\n");
}

/* The rows as they are, padded if an earlier release wrote fewer columns. */
static bool add_rows(struct merging *merging, struct tm_source *source, const struct tm_entry *entry,
                     struct tm_error *error)
{
    struct tm_text *out = tm_sink_text(merging->table);
    bool quoted = false, header = true;
    size_t cells = 1;
    for (struct tm_span bytes; (bytes = tm_source_peek_some(source)).size; tm_source_take(source, bytes.size)) {
        for (size_t i = 0; i < bytes.size; i++) {
            char c = (char)bytes.data[i];
            quoted ^= c == '"';
            if (header) {
                header = quoted || c != '\n';
            } else if (!quoted && c == ',') {
                end_cell(out, cells++, entry);
            } else if (!quoted && c == '\n') {
                end_row(merging, cells, entry);
                cells = 1;
            } else if (quoted || c != '\r') {
                tm_put_char(out, c);
            }
        }
    }
    *error = source->error;
    return !error->kind;
}

static bool add_profile(struct merging *merging, struct tm_pool *scratch, struct tm_source *source, const char *label,
                        struct tm_error *error)
{
    uint32_t id = tm_intern_string(&merging->labels, label);
    TM_COVER(merging->pool, &merging->mergers, id);
    struct tm_merger *merger = &merging->mergers.at[id];
    if (!merger->tree)
        merger->tree = tm_tree_create(merging->pool);
    struct tm_profile *profile =
        tm_pprof_read(source, tm_tree_create(scratch), &(struct tm_notes){.pool = scratch}, error);
    if (!profile)
        return false;
    profile->name = label;
    profile->shown_by_user = true; /* so that thread samples and context switches meet in their time */
    return tm_merger_add(merger, profile, error);
}

static bool add_part(struct merging *merging, struct tm_pool *scratch, const struct tm_entry *entry, const char *label,
                     const char *path, struct tm_error *error)
{
    struct tm_input *input = tm_input_open(scratch, path, NULL, error);
    if (!input)
        return false;
    if (!input->stream)
        return tm_fail(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "is not what tracemill wrote");
    if (strcmp(label, TM_GC_PART) == 0)
        return add_rows(merging, input->stream, entry, error);
    return add_profile(merging, scratch, input->stream, label, error);
}

/* A batch of GC tables alone keeps profiles too, but merges none. */
static bool wants_part(const struct merging *merging, const char *name)
{
    TM_EACH(const struct tm_format *const, format, &merging->options->formats)
        if ((*format)->profile)
            return true;
    return strcmp(name, TM_GC_PART) == 0;
}

static bool add_entry(struct merging *merging, struct tm_pool *scratch, const struct tm_entry *entry,
                      struct tm_error *error)
{
    for (size_t i = 0; i < entry->part_names.count; i++) {
        const char *path = tm_format(scratch, "%s/%s", merging->options->folder, entry->part_paths.at[i]);
        if (wants_part(merging, entry->part_names.at[i]) &&
            !add_part(merging, scratch, entry, entry->part_names.at[i], path, error)) {
            tm_error_locate(error, path);
            return tm_fail(error, error->kind, TM_NO_OFFSET,
                           "cannot merge %s; remove that file, and run the batch again", error->message);
        }
    }
    return true;
}

static bool write_profile(struct merging *merging, struct tm_profile *profile, struct tm_error *error)
{
    struct tm_pool *pool = merging->pool;
    struct tm_error unweighed;
    profile->shown_by_user = false;
    tm_profile_choose(profile, merging->options->output.profile.weight, &unweighed);
    struct tm_output output = {.title = "merged", .profile = profile, .style = merging->options->read.naming.style};
    tm_format_list formats = {0};
    TM_EACH(const struct tm_format *const, format, &merging->options->formats)
        if ((*format)->aggregates)
            TM_PUSH(pool, &formats, *format);
    if (!formats.count)
        TM_PUSH(pool, &formats, tm_formats);
    TM_EACH(const struct tm_format *, format, &formats) {
        const char *name = tm_format(pool, "merged.%s%s", profile->name, (*format)->extension);
        tm_intern_string(&merging->written, name);
        struct tm_sink *sink =
            tm_open_output(pool, *format, tm_format(pool, "%s/%s", merging->options->folder, name), error);
        if (!sink || !tm_write_output(pool, *format, &output, sink, &(struct tm_notes){.pool = pool}, error))
            return false;
    }
    return true;
}

static void count(struct merging *merging, struct tally *tally, const struct tm_entry *entry)
{
    if (!tally->count++)
        tally->first = tm_copy_string(merging->pool, entry->name);
}

/* The path of the entry's GC table, or of its first profile. NULL if it has none. */
static const char *find_part(const struct tm_entry *entry, bool table)
{
    for (size_t i = 0; i < entry->part_names.count; i++)
        if ((strcmp(entry->part_names.at[i], TM_GC_PART) == 0) == table)
            return entry->part_paths.at[i];
    return NULL;
}

/* Earlier releases kept parts only with --merge. Gives false if the entry has profiles, but not as pprof. */
static bool take_outputs_as_parts(struct tm_pool *scratch, struct tm_entry *entry)
{
    const char *pprof = tm_format_named("pprof")->extension, *table = tm_format_named("gc-csv")->extension;
    size_t start = strlen(entry->name) + strlen(".");
    bool has_profile = false;
    TM_EACH(const char *, output, &entry->outputs) {
        const char *name = tm_ends_with(*output, table) ? TM_GC_PART : NULL;
        has_profile |= !name;
        if (tm_ends_with(*output, pprof) && strlen(*output) > start + strlen(pprof))
            name = tm_copy(scratch, *output + start, strlen(*output) - start - strlen(pprof));
        if (name) {
            TM_PUSH(scratch, &entry->part_names, name);
            TM_PUSH(scratch, &entry->part_paths, *output);
        }
    }
    return !has_profile || find_part(entry, false);
}

static bool options_agree(struct merging *merging, struct tm_pool *scratch, const struct tm_entry *entry)
{
    const struct tm_batch_options *options = merging->options;
    if (entry->merge_options)
        return strcmp(entry->merge_options, options->merge_fingerprint) == 0;
    if (tm_interner_find(&merging->agreeing, entry->options, strlen(entry->options)) != TM_ABSENT)
        return true;
    const char *profile = find_part(entry, false);
    if (!tm_earlier_options_agree(scratch, options, entry,
                                  profile ? tm_format(scratch, "%s/%s", options->folder, profile) : NULL))
        return false;
    tm_intern_string(&merging->agreeing, entry->options);
    return true;
}

/* Counts the entry by what becomes of it. */
static bool admit(struct merging *merging, struct tm_pool *scratch, struct tm_entry *entry)
{
    bool is_readable = entry->merge_options || entry->part_paths.count || take_outputs_as_parts(scratch, entry);
    count(merging, &merging->all, entry);
    if (entry->status == TM_STATUS_FAILED || !is_readable || !tm_folder_has_parts(merging->folder, entry)) {
        count(merging, &merging->incomplete, entry);
        return false;
    }
    if (!options_agree(merging, scratch, entry)) {
        count(merging, &merging->other_options, entry);
        return false;
    }
    count(merging, &merging->merged, entry);
    if (entry->collections > 0 && !find_part(entry, true))
        count(merging, &merging->without_rows, entry);
    if (entry->method != TM_BATCH_METHOD)
        count(merging, &merging->other_method, entry);
    return true;
}

static void warn(struct merging *merging, struct tm_batch_observer observer, const char *verb, struct tally some,
                 struct tally of, const char *reason)
{
    if (some.count)
        observer.problem(observer.context, merging->options->folder, true,
                         tm_format(merging->pool, "the merged files %s %zu of %zu traces, such as %s: %s", verb,
                                   some.count, of.count, some.first, reason));
}

static void warn_of_gaps(struct merging *merging, struct tm_batch_observer observer)
{
    warn(merging, observer, "leave out", merging->other_options, merging->all,
         "they were made with other options. Run the batch on them with these");
    warn(merging, observer, "leave out", merging->incomplete, merging->all,
         "they failed, or their stored files are missing or being replaced. Run the batch on them again");
    warn(merging, observer, "lack the collections of", merging->without_rows, merging->merged,
         "an earlier release kept no GC table. Run the batch on their inputs, if those still exist");
    warn(merging, observer, "mix in", merging->other_method, merging->merged,
         "another release of tracemill computed them differently, such as cpu or the GC table. Run the batch on their "
         "inputs, if those still exist");
}

/* Whether it is merged.PROFILE.EXTENSION, for one of our profiles and a format that a merge writes. */
static bool is_merged_profile(struct tm_pool *pool, const char *name)
{
    if (!tm_starts_with(name, "merged."))
        return false;
    const char *profile = name + strlen("merged."), *extension = strchr(profile, '.');
    if (!extension || !tm_is_profile_name(tm_copy(pool, profile, (size_t)(extension - profile))))
        return false;
    for (const struct tm_format *format = tm_formats; format->name; format++)
        if (format->aggregates && strcmp(format->extension, extension) == 0)
            return true;
    return false;
}

static void close_folder(void *folder)
{
    closedir(folder);
}

static void remove_outdated(struct merging *merging, struct tm_batch_observer observer)
{
    DIR *folder = opendir(merging->options->folder);
    if (!folder)
        return;
    tm_pool_defer(merging->pool, close_folder, folder);
    for (const struct dirent *file; (file = readdir(folder));)
        if (is_merged_profile(merging->pool, file->d_name) &&
            tm_interner_find(&merging->written, file->d_name, strlen(file->d_name)) == TM_ABSENT &&
            unlinkat(dirfd(folder), file->d_name, 0) == 0)
            observer.problem(observer.context, merging->options->folder, true,
                             tm_format(merging->pool,
                                       "removed %s, which no longer matches the folder; to have it again, merge "
                                       "with its profile and format",
                                       file->d_name));
}

static void put_header(struct merging *merging, const struct tm_manifest *manifest, const tm_ids *order)
{
    struct tm_pool *pool = merging->pool;
    TM_EACH(const uint32_t, name, order) {
        const struct tm_manifest_file *file = &manifest->files.at[*name];
        for (uint32_t index = 0; index < file->lines.count; index++) {
            struct tm_pool *scratch = tm_pool_child(pool);
            struct tm_entry entry;
            if (tm_manifest_entry(manifest, file, index, scratch, &entry))
                tm_label_columns_cover(pool, &merging->label_columns, &entry);
            tm_pool_destroy(scratch);
        }
    }
    tm_strings header = {0};
    for (size_t column = 0; column < TM_GC_COLUMNS; column++) {
        if (column == COLUMNS_BEFORE_TRACE)
            TM_PUSH(pool, &header, "trace");
        TM_PUSH(pool, &header, tm_gc_column_names[column]);
    }
    tm_label_columns_name(pool, &merging->label_columns, &header);
    tm_put_csv_header(tm_sink_text(merging->table), header.at, header.count);
}

bool tm_batch_merge(const struct tm_folder *folder, const struct tm_batch_options *options, const tm_ids *order,
                    struct tm_batch_observer observer, struct tm_error *error)
{
    struct tm_pool *pool = folder->pool;
    const struct tm_manifest *manifest = folder->manifest;
    struct merging merging = {
        .pool = pool,
        .folder = folder,
        .agreeing = tm_interner_make(pool),
        .written = tm_interner_make(pool),
        .options = options,
        .labels = tm_interner_make(pool),
        .table = tm_sink_open(pool, tm_format(pool, "%s/merged.gc.csv", options->folder), TM_PACK_NONE, error)};
    if (!merging.table)
        return false;
    put_header(&merging, manifest, order);
    TM_EACH(const uint32_t, name, order) {
        const struct tm_manifest_file *file = &manifest->files.at[*name];
        for (uint32_t index = 0; index < file->lines.count; index++) {
            struct tm_pool *scratch = tm_pool_child(pool);
            struct tm_entry entry;
            if (tm_manifest_entry(manifest, file, index, scratch, &entry) && admit(&merging, scratch, &entry) &&
                !add_entry(&merging, scratch, &entry, error))
                return false;
            tm_pool_destroy(scratch);
        }
    }
    TM_EACH(struct tm_merger, merger, &merging.mergers)
        if (merger->tree && !write_profile(&merging, tm_merger_finish(merger), error))
            return false;
    remove_outdated(&merging, observer);
    warn_of_gaps(&merging, observer);
    return tm_sink_commit(merging.table, error);
}
