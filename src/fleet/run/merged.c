/* merged.c: --merge. It is made from files that each trace left, so a resumed run gives the same bytes as an unbroken
 * one. */
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/escape.h"
#include "fleet/run/batch.h"
#include "fleet/run/merged_page.h"
#include "fleet/run/plan.h"
#include "fleet/store/label_columns.h"
#include "fleet/store/migration.h"
#include "fleet/store/results.h"
#include "fleet/store/stored_profile.h"
#include "fleet/store/vintage.h"
#include "fleet/survey/wording.h"
#include "io/csv_rows.h"
#include "pipeline/replacing.h"
#include "topics/gc/table.h"
#include "transform/merge.h"

/* Some of the manifest's traces, for a warning. */
struct tally {
    size_t count;
    const char *first;
    const char *detail; /* about the first, or NULL */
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
    struct tally all, merged, other_options, failed, unreadable, lacking, with_loss, without_rows;
    struct tm_vintages vintages;
    tm_strings warnings;
    struct tm_trace_warnings of_traces;
    struct tm_error refusal; /* of the first profile that is unlike those before it */
};

/* The files that a recording gives to the merge. */
struct share {
    tm_strings names, paths;
    bool is_unshaped;
};

/* `trace` keeps the place that it had in the first release. Columns that were added since then follow it. */
enum { COLUMNS_BEFORE_TRACE = 33 };

/* A negative number is no formula, and gets no guard. */
static void put_cell(struct tm_text *out, size_t column, const char *cell)
{
    bool is_number = column != TM_GC_COLUMN_PROCESS && !cell[strspn(cell, "-.0123456789")];
    if (is_number)
        tm_put(out, cell);
    else
        tm_put_csv(out, cell);
}

static bool add_rows(struct merging *merging, struct tm_pool *scratch, const char *path, const struct tm_entry *entry,
                     struct tm_error *error)
{
    struct tm_text *out = tm_sink_text(merging->table);
    struct tm_gc_csv csv;
    if (!tm_gc_csv_open(&csv, scratch, path, error))
        return false;
    while (tm_gc_csv_next(&csv)) {
        for (size_t column = 0; column < TM_GC_COLUMNS; column++) {
            if (column)
                tm_put_char(out, ',');
            if (column == COLUMNS_BEFORE_TRACE) {
                tm_put_csv(out, entry->name);
                tm_put_char(out, ',');
            }
            put_cell(out, column, csv.cells[column]);
        }
        tm_put_label_cells(out, &merging->label_columns, entry);
        tm_put(out, "\r\n");
    }
    return tm_gc_csv_end(&csv, error);
}

static bool add_profile(struct merging *merging, struct tm_pool *scratch, const struct tm_entry *entry,
                        const struct share *share, size_t index, struct tm_error *error)
{
    const char *path = tm_path_in(scratch, merging->options->folder, share->paths.at[index]);
    struct tm_profile *profile = tm_read_stored_profile(scratch, path, error);
    if (!profile)
        return false;
    if (share->is_unshaped && !tm_profile_shape(profile, &merging->options->output.profile.shaping, error))
        return error->kind == TM_ERROR_MISSING;
    tm_strings tags = tm_labels_as_tags(scratch, &entry->labels);
    tm_profile_tag(profile, &tags);
    uint32_t id = tm_intern_string(&merging->labels, share->names.at[index]);
    TM_COVER(merging->pool, &merging->mergers, id);
    struct tm_merger *merger = &merging->mergers.at[id];
    if (!merger->tree)
        merger->tree = tm_tree_create(merging->pool);
    profile->name = tm_interned(&merging->labels, id);
    struct tm_error unweighed;
    tm_profile_choose(profile, merging->options->output.profile.weight, &unweighed);
    if (!merging->refusal.kind && !tm_merger_add(merger, profile, &merging->refusal))
        tm_error_locate(&merging->refusal, entry->name);
    return true;
}

/* A batch of GC tables alone keeps profiles too, but merges none. */
static bool add_part(struct merging *merging, struct tm_pool *scratch, const struct tm_entry *entry,
                     const struct share *share, size_t index, struct tm_error *error)
{
    if (strcmp(share->names.at[index], TM_GC_PART) != 0)
        return !tm_batch_writes_profiles(merging->options) || add_profile(merging, scratch, entry, share, index, error);
    return add_rows(merging, scratch, tm_path_in(scratch, merging->options->folder, share->paths.at[index]), entry,
                    error);
}

/* A file may have the name of a merged one and be an input of the folder, or a trace. */
static bool may_replace(const struct merging *merging, const char *name, struct tm_error *error)
{
    const char *path = tm_path_in(merging->pool, merging->options->folder, name);
    char resolved[PATH_MAX];
    if (realpath(path, resolved) && tm_manifest_by_input(merging->folder->manifest, resolved))
        return tm_fail_to_replace_input(path, error);
    return tm_check_replaceable(merging->pool, path, false, error);
}

static bool write_file(struct merging *merging, const struct tm_format *format, const struct tm_output *output,
                       struct tm_error *error)
{
    struct tm_pool *pool = merging->pool;
    const char *name = tm_format(pool, "merged.%s%s", output->profile->name, format->extension);
    tm_intern_string(&merging->written, name);
    if (!may_replace(merging, name, error))
        return false;
    struct tm_sink *sink =
        tm_open_output(pool, format, tm_format(pool, "%s/%s", merging->options->folder, name), error);
    return sink && tm_write_output(pool, format, output, sink, &(struct tm_notes){.pool = pool}, error);
}

static tm_merged_profiles finish_profiles(struct merging *merging)
{
    tm_merged_profiles profiles = {0};
    TM_EACH(struct tm_merger, merger, &merging->mergers) {
        struct tm_profile *profile = merger->tree ? tm_merger_finish(merger) : NULL;
        if (!profile)
            continue;
        struct tm_error unweighed;
        profile->shown_by_user = false;
        tm_profile_choose(profile, merging->options->output.profile.weight, &unweighed);
        TM_PUSH(merging->pool, &profiles, profile);
    }
    return profiles;
}

/* The page comes last, since it changes a profile's tree. */
static bool write_profiles(struct merging *merging, struct tm_error *error)
{
    tm_format_list formats = {0};
    const struct tm_format *page = NULL;
    TM_EACH(const struct tm_format *const, format, &merging->options->formats) {
        if ((*format)->overview)
            page = *format;
        else if ((*format)->aggregates)
            TM_PUSH(merging->pool, &formats, *format);
    }
    if (!formats.count && !page)
        TM_PUSH(merging->pool, &formats, tm_formats);
    tm_merged_profiles profiles = finish_profiles(merging);
    struct tm_output output = {
        .title = "merged", .warnings = merging->warnings, .style = merging->options->read.naming.style};
    for (size_t i = 0; i < profiles.count; i++) {
        output.profile = profiles.at[i];
        TM_EACH(const struct tm_format *, format, &formats)
            if (!write_file(merging, *format, &output, error))
                return false;
    }
    if (!page || !profiles.count)
        return true;
    output.title = tm_format(merging->pool, "%s, merged", tm_traces_in_words(merging->pool, merging->merged.count));
    tm_prepare_merged_page(merging->pool, profiles, &merging->options->profiles, &merging->of_traces, &output);
    return write_file(merging, page, &output, error);
}

static void count(struct merging *merging, struct tally *tally, const struct tm_entry *entry, const char *detail)
{
    if (tally->count++)
        return;
    tally->first = tm_copy_string(merging->pool, entry->name);
    tally->detail = detail ? tm_copy_string(merging->pool, detail) : NULL;
}

/* What a run with these options kept of the recording, from its own input or that of a copy. */
static bool find_shaped(const struct merging *merging, struct tm_pool *scratch, const struct tm_manifest_line *line,
                        const struct tm_entry *original, struct share *share)
{
    const struct tm_manifest *manifest = merging->folder->manifest;
    for (struct tm_entry entry = *original;;) {
        bool agrees = tm_was_made_with(scratch, &entry, &merging->options->settings) ||
                      (entry.merge_options && strcmp(entry.merge_options, merging->options->merge_fingerprint) == 0);
        if (agrees && !line->is_piece) {
            *share = (struct share){.names = entry.merge_names, .paths = entry.merge_paths};
            return true;
        }
        line = tm_manifest_next_copy(manifest, line);
        if (!line || !tm_manifest_entry(manifest, line, scratch, &entry))
            return false;
    }
}

static void offer_stored(struct tm_pool *scratch, struct share *share, const struct tm_entry *entry, const char *name)
{
    TM_EACH(const char *, taken, &share->names)
        if (strcmp(*taken, name) == 0)
            return;
    if (tm_entry_part(entry, name)) {
        TM_PUSH(scratch, &share->names, name);
        TM_PUSH(scratch, &share->paths, tm_entry_part(entry, name));
    }
}

/* The stored profiles that -p names, or else the first, and the GC table. */
static struct share stored_share(const struct merging *merging, struct tm_pool *scratch, const struct tm_entry *entry)
{
    struct share share = {.is_unshaped = true};
    TM_EACH(const char *const, name, &merging->options->profiles)
        offer_stored(scratch, &share, entry, tm_part_name(scratch, *name));
    TM_EACH(const char *const, name, &entry->part_names)
        if (!merging->options->profiles.count && !share.names.count && strcmp(*name, TM_GC_PART) != 0)
            offer_stored(scratch, &share, entry, *name);
    offer_stored(scratch, &share, entry, TM_GC_PART);
    return share;
}

/* Short names, too, are given during a pass. */
static bool can_use_stored(const struct tm_batch_options *options)
{
    return !tm_batch_needs_events(options) && options->read.naming.style != TM_STYLE_SHORT;
}

/* Counts the entry by what becomes of it. */
static void add_entry(struct merging *merging, struct tm_pool *scratch, const struct tm_manifest_line *line,
                      const struct tm_entry *entry)
{
    count(merging, &merging->all, entry, NULL);
    if (entry->status == TM_STATUS_FAILED) {
        count(merging, &merging->failed, entry, NULL);
        return;
    }
    struct share share;
    if (!find_shaped(merging, scratch, line, entry, &share)) {
        if (!can_use_stored(merging->options)) {
            count(merging, &merging->other_options, entry, NULL);
            return;
        }
        share = stored_share(merging, scratch, entry);
        size_t profiles = share.names.count - (tm_entry_part(entry, TM_GC_PART) != NULL);
        if (profiles < merging->options->profiles.count && tm_batch_writes_profiles(merging->options))
            count(merging, &merging->lacking, entry, NULL);
    }
    const char *damage = NULL;
    for (size_t i = 0; i < share.names.count; i++) {
        struct tm_error error;
        if (!add_part(merging, scratch, entry, &share, i, &error))
            damage = tm_format(scratch, "%s: %s", share.paths.at[i], error.message);
    }
    if (damage)
        count(merging, &merging->unreadable, entry, damage);
    count(merging, &merging->merged, entry, NULL);
    tm_add_trace_warnings(&merging->of_traces, scratch, merging->options->folder, entry);
    if (entry->loss)
        count(merging, &merging->with_loss, entry, entry->loss);
    if (entry->collections > 0 && !tm_entry_part(entry, TM_GC_PART))
        count(merging, &merging->without_rows, entry, NULL);
    tm_vintages_add(&merging->vintages, entry->method, entry->may_be_shaped && share.is_unshaped);
}

static void warn(struct merging *merging, const char *verb, struct tally some, struct tally of, const char *reason)
{
    if (!some.count)
        return;
    const char *example = some.detail ? tm_format(merging->pool, "%s (%s)", some.first, some.detail) : some.first;
    TM_PUSH(merging->pool, &merging->warnings,
            tm_format(merging->pool, "the merged files %s %zu of %zu traces, such as %s: %s", verb, some.count,
                      of.count, example, reason));
}

static void warn_of_gaps(struct merging *merging)
{
    warn(merging, "leave out", merging->other_options, merging->all,
         "these options need the trace itself. Run the batch on them too, or merge without filters");
    warn(merging, "leave out", merging->failed, merging->all, "they failed. Run the batch on them again");
    warn(merging, "lack a stored file of", merging->unreadable, merging->merged,
         "it cannot be read. Run the batch with --redo on their inputs, if those still exist");
    warn(merging, "lack a profile of", merging->lacking, merging->merged,
         "it is not stored. Run the batch on their inputs, if those still exist");
    warn(merging, "lack the collections of", merging->without_rows, merging->merged,
         "an earlier release kept no GC table. Run the batch on their inputs, if those still exist");
    warn(merging, "lack some data of", merging->with_loss, merging->merged, "they count with what could be read");
    struct tm_notes notes = {.pool = merging->pool, .lines = merging->warnings};
    tm_warn_of_vintages(&merging->vintages, &notes);
    merging->warnings = notes.lines;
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
            may_replace(merging, file->d_name, &(struct tm_error){0}) && unlinkat(dirfd(folder), file->d_name, 0) == 0)
            observer.problem(observer.context, merging->options->folder, true,
                             tm_format(merging->pool,
                                       "removed %s, which no longer matches the folder; to have it again, merge "
                                       "with its profile and format",
                                       file->d_name));
}

/* False for a copy. A trace that failed is read too, since the merge warns of it. */
static bool read_original(const struct tm_results *results, size_t place, struct tm_pool *pool,
                          struct tm_stored_result *result)
{
    tm_results_read(results, place, pool, result);
    return result->entry.name && !result->entry.same_as;
}

static void put_header(struct merging *merging, const struct tm_results *results)
{
    struct tm_pool *pool = merging->pool;
    for (size_t place = 0; place < results->places.count; place++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_stored_result result;
        if (read_original(results, place, scratch, &result))
            tm_label_columns_cover(pool, &merging->label_columns, &result.entry);
        tm_pool_destroy(scratch);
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

bool tm_batch_merge(const struct tm_folder *folder, const struct tm_batch_options *options,
                    struct tm_batch_observer observer, struct tm_error *error)
{
    struct tm_pool *pool = folder->pool;
    const struct tm_results *results = tm_results_of(pool, options->folder, folder->manifest);
    struct merging merging = {.pool = pool,
                              .folder = folder,
                              .written = tm_interner_make(pool),
                              .options = options,
                              .labels = tm_interner_make(pool),
                              .of_traces = {.kinds = tm_interner_make(pool)},
                              .table = tm_open_output(pool, tm_format_named("gc-csv"),
                                                      tm_path_in(pool, options->folder, "merged.gc.csv"), error)};
    if (!merging.table)
        return false;
    put_header(&merging, results);
    for (size_t place = 0; place < results->places.count; place++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_stored_result result;
        if (read_original(results, place, scratch, &result))
            add_entry(&merging, scratch, &results->manifest->lines.at[results->places.at[place]], &result.entry);
        tm_pool_destroy(scratch);
    }
    if (merging.refusal.kind)
        return tm_fail(error, merging.refusal.kind, TM_NO_OFFSET, "nothing was merged: %s", merging.refusal.message);
    warn_of_gaps(&merging);
    if (!write_profiles(&merging, error))
        return false;
    remove_outdated(&merging, observer);
    TM_EACH(const char *, warning, &merging.warnings)
        observer.problem(observer.context, options->folder, true, *warning);
    return tm_sink_commit(merging.table, error);
}
