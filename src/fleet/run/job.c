#include "fleet/run/job.h"

#include "fleet/run/plan.h"
#include "fleet/store/folder.h"
#include "fleet/store/hash_text.h"
#include "pipeline/readers.h"
#include "pipeline/replacing.h"
#include "topics/gc/gc.h"
#include "transform/roots.h"

/* A profile or GC table on its way into the folder. */
struct part {
    struct tm_output output;
    const char *encoded; /* an output that has the same bytes, or NULL */
};

static bool has(const tm_strings *list, const char *item)
{
    TM_EACH(const char *const, known, list)
        if (strcmp(*known, item) == 0)
            return true;
    return false;
}

static bool is_lacking(const struct tm_error *error)
{
    return error->kind == TM_ERROR_MISSING || error->kind == TM_ERROR_USAGE;
}

static const char *label_of(struct tm_pool *pool, const struct tm_output *output)
{
    return output->profile ? tm_part_name(pool, output->profile->name) : TM_GC_PART;
}

static const struct tm_format *format_of_part(const char *name)
{
    return tm_format_named(strcmp(name, TM_GC_PART) == 0 ? "gc-csv" : "pprof");
}

/* Its ending is that of no output, so that a search of the folder for outputs finds each once. */
static const char *path_of_part(const struct tm_job *job, const char *name, const char *shaping)
{
    const struct tm_entry *entry = job->entry;
    const char *edition = tm_format(job->kept, "%s\n%s\n%u %u %s", entry->name, entry->fingerprint, entry->method,
                                    entry->revision, shaping);
    return tm_format(job->kept, TM_PARTS_FOLDER "/%s.%s.stored", tm_hash_text(job->kept, edition), name);
}

const char *tm_job_part_path(const struct tm_job *job, const char *name)
{
    return path_of_part(job, name, "");
}

/* Makes the file known to the journal, and gives its full path. NULL on failure. */
static const char *announce(struct tm_job *job, struct tm_pool *pool, const char *relative, struct tm_error *error)
{
    const char *path = tm_path_in(pool, job->options->folder, relative);
    if (tm_same_file(job->entry->input, path)) {
        tm_error_set(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "the output %s is the input; choose another folder with -o",
                     path);
        return NULL;
    }
    /* The check comes first, since a file that the journal has and the manifest lacks is removed. */
    bool is_ready =
        tm_check_replaceable(pool, path, false, error) &&
        tm_journal_note(job->options->store->journal, TM_JOURNAL_WRITING, job->entry->name, relative, error) &&
        tm_make_parents(pool, path, error);
    return is_ready ? path : NULL;
}

static bool write_file(struct tm_job *job, const char *relative, const struct tm_format *format,
                       const struct tm_output *output, struct tm_error *error)
{
    struct tm_pool *pool = tm_pool_child(job->trace->pool);
    const char *path = announce(job, pool, relative, error);
    struct tm_sink *sink = path ? tm_open_output(pool, format, path, error) : NULL;
    bool written = sink && tm_write_output(pool, format, output, sink, &job->notes, error);
    tm_pool_destroy(pool);
    return written;
}

/* A link would not do: whoever edited the output in place would change the stored result. */
static bool copy_file(struct tm_job *job, const char *from, const char *to, struct tm_error *error)
{
    struct tm_pool *pool = tm_pool_child(job->trace->pool);
    const char *path = announce(job, pool, to, error);
    bool copied = path && tm_copy_file(pool, tm_path_in(pool, job->options->folder, from), path, error);
    tm_pool_destroy(pool);
    return copied;
}

static bool write_part(struct tm_job *job, const char *name, const char *path, const struct part *part,
                       struct tm_error *error)
{
    if (part->encoded)
        return copy_file(job, part->encoded, path, error);
    return write_file(job, path, format_of_part(name), &part->output, error);
}

static bool store(struct tm_job *job, const struct part *part, struct tm_error *error)
{
    struct tm_entry *entry = job->entry;
    const char *name = label_of(job->kept, &part->output);
    if (tm_entry_part(entry, name))
        return true;
    const struct tm_profile *profile = part->output.profile;
    if (profile) {
        size_t column = tm_profile_folded_column(profile);
        struct tm_entry_total total = {.profile = name,
                                       .unit = tm_copy_string(job->kept, tm_profile_display_unit(profile, column)),
                                       .value = tm_profile_display(profile, column, tm_profile_total(profile, column))};
        TM_PUSH(job->kept, &entry->totals, total);
        if (!job->imported && entry->samples == TM_UNKNOWN)
            entry->samples = tm_profile_total(profile, 0);
    }
    const char *path = tm_job_part_path(job, name);
    TM_PUSH(job->kept, &entry->part_names, name);
    TM_PUSH(job->kept, &entry->part_paths, path);
    return tm_folder_stores(job->options->store, job->kept, entry, name, path) ||
           write_part(job, name, path, part, error);
}

static bool keep_for_merge(struct tm_job *job, const struct part *part, struct tm_error *error)
{
    struct tm_entry *entry = job->entry;
    const char *name = label_of(job->kept, &part->output);
    if (has(&entry->merge_names, name))
        return true;
    bool is_whole = !tm_batch_reshapes(job->options);
    if (is_whole && !store(job, part, error))
        return false;
    const char *path = is_whole ? tm_entry_part(entry, name) : path_of_part(job, name, job->options->merge_fingerprint);
    TM_PUSH(job->kept, &entry->merge_names, name);
    TM_PUSH(job->kept, &entry->merge_paths, path);
    return is_whole || write_part(job, name, path, part, error);
}

/* Shaping changes a profile in place, so each use of an imported one starts from a copy. */
static void renew_import(struct tm_job *job)
{
    const struct tm_profile *imported = job->imported;
    if (!imported)
        return;
    struct tm_profile *copy =
        tm_profile_create(imported->tree, imported->name, imported->columns, imported->column_count);
    copy->shown = imported->shown;
    TM_EACH_ROW(const struct tm_sample, sample, &imported->samples)
        tm_profile_add(copy, sample->key, sample->values);
    job->trace->imported = copy;
}

/* Process ids mean nothing across traces, so a part has no roots unless the user asked for them. */
static bool make_part(struct tm_job *job, struct tm_profile_options wanted, struct part *part, struct tm_error *error)
{
    renew_import(job);
    if (wanted.by == TM_BY_DEFAULT)
        wanted.by = TM_BY_NONE;
    wanted.labels = tm_labels_as_tags(job->trace->pool, &job->entry->labels);
    *part = (struct part){0};
    return tm_prepare_totals(job->trace, &wanted, &part->output, error);
}

bool tm_job_store_profile(struct tm_job *job, const char *name, bool prefer_wall, struct tm_error *error)
{
    if (name && tm_entry_part(job->entry, name))
        return true;
    struct part part;
    if (!make_part(job, (struct tm_profile_options){.name = name, .prefer_wall = prefer_wall}, &part, error))
        return is_lacking(error);
    return store(job, &part, error);
}

/* A table without rows tells that the GC's events were recorded. */
static bool has_gc_table(const struct tm_job *job)
{
    return !job->imported && (tm_chosen_collections(job->trace)->count || job->trace->summary->has_gc_events);
}

static struct part gc_part(const struct tm_job *job)
{
    return (struct part){.output = {.summary = job->trace->summary, .collections = tm_chosen_collections(job->trace)}};
}

bool tm_job_store_collections(struct tm_job *job, struct tm_error *error)
{
    struct part part = gc_part(job);
    return !has_gc_table(job) || store(job, &part, error);
}

bool tm_job_keep_collections(struct tm_job *job, struct tm_error *error)
{
    struct part part = gc_part(job);
    const char *output = tm_format(job->kept, "%s%s", job->entry->name, format_of_part(TM_GC_PART)->extension);
    if (has(&job->entry->outputs, output))
        part.encoded = output;
    return !has_gc_table(job) || keep_for_merge(job, &part, error);
}

static bool prepare_output(struct tm_job *job, const struct tm_output_options *wanted, struct tm_output *output,
                           struct tm_error *error)
{
    bool needs_events = !wanted->format->profile || (wanted->format->timeline && !wanted->format->aggregates);
    if (job->imported && needs_events)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "is %s, which has only totals; %s needs the trace that it was made from",
                       job->reader->description, wanted->format->name);
    renew_import(job);
    return tm_prepare_output(job->trace, wanted, output, error);
}

static void note_skipped(struct tm_job *job, const struct tm_output_options *wanted, const struct tm_error *cause)
{
    const char *name = wanted->profile.name ? wanted->profile.name : "default";
    if (!wanted->format->profile)
        name = wanted->format->name;
    if (!has(&job->entry->skipped, name))
        TM_PUSH(job->kept, &job->entry->skipped, name);
    tm_warn(&job->notes, "%s", cause->message);
}

static bool keep_profile_of_output(struct tm_job *job, const struct tm_output_options *wanted, struct part part,
                                   struct tm_error *error)
{
    if (has(&job->entry->merge_names, label_of(job->trace->pool, &part.output)))
        return true;
    struct tm_profile_options profile = wanted->profile;
    profile.prefer_wall = wanted->format->timeline;
    bool has_default_roots = part.output.profile->has_roots && profile.by == TM_BY_DEFAULT;
    if (has_default_roots && !make_part(job, profile, &part, error))
        return false;
    return keep_for_merge(job, &part, error);
}

static void note_profiles_on_page(struct tm_job *job, const struct tm_overview *overview)
{
    TM_EACH(const struct tm_shown_profile, shown, &overview->profiles)
        TM_PUSH(job->kept, &job->on_page, tm_copy_string(job->kept, shown->profile->name));
}

/* A page has all profiles of its trace, so a later one of them needs no page of its own. */
static bool keep_profile_on_page(struct tm_job *job, const struct tm_output_options *wanted, struct tm_error *error)
{
    struct part part;
    return has(&job->entry->merge_names, tm_part_name(job->trace->pool, wanted->profile.name)) ||
           (make_part(job, wanted->profile, &part, error) ? keep_for_merge(job, &part, error) : is_lacking(error));
}

static bool write_output(struct tm_job *job, const struct tm_output_options *wanted, struct tm_error *error)
{
    struct tm_entry *entry = job->entry;
    const struct tm_format *format = wanted->format;
    if (format->overview && wanted->profile.name && has(&job->on_page, wanted->profile.name))
        return keep_profile_on_page(job, wanted, error);
    struct part part = {0};
    if (!prepare_output(job, wanted, &part.output, error)) {
        if (!is_lacking(error))
            return false;
        note_skipped(job, wanted, error);
        return true;
    }
    const char *label = format->profile ? label_of(job->trace->pool, &part.output) : "";
    const char *path = tm_format(job->kept, "%s%s%s%s", entry->name, *label ? "." : "", label, format->extension);
    if (has(&entry->outputs, path))
        return true;
    if (!write_file(job, path, format, &part.output, error))
        return false;
    TM_PUSH(job->kept, &entry->outputs, path);
    if (part.output.overview)
        note_profiles_on_page(job, part.output.overview);
    if (!part.output.profile)
        return true;
    if (format == format_of_part(label))
        part.encoded = path;
    return keep_profile_of_output(job, wanted, part, error);
}

/* For formats that hold no profile. The user did not ask for this one, so its warnings are of no use. */
static bool keep_profile_alone(struct tm_job *job, const struct tm_profile_options *wanted, struct tm_error *error)
{
    size_t warnings = job->notes.lines.count;
    struct part part;
    bool kept = make_part(job, *wanted, &part, error) ? keep_for_merge(job, &part, error) : is_lacking(error);
    job->notes.lines.count = warnings;
    return kept;
}

bool tm_job_write_outputs(struct tm_job *job, const char *profile, struct tm_error *error)
{
    struct tm_output_options wanted = job->options->output;
    wanted.profile.name = profile;
    wanted.profile.labels = tm_labels_as_tags(job->trace->pool, &job->entry->labels);
    TM_EACH(const struct tm_format *const, format, &job->options->formats) {
        wanted.format = *format;
        if (!write_output(job, &wanted, error))
            return false;
    }
    return tm_batch_writes_profiles(job->options) || keep_profile_alone(job, &wanted.profile, error);
}
