#include "fleet/run/convert.h"

#include <stddef.h>

#include "base/escape.h"
#include "fleet/run/labels.h"
#include "fleet/store/journal.h"
#include "pipeline/readers.h"
#include "transform/roots.h"

struct job {
    struct tm_pool *kept; /* for the entry */
    const struct tm_batch_options *options;
    struct tm_input *input;
    const struct tm_recording *recording;
    struct tm_entry *entry;
    struct tm_notes notes;
    bool is_truncated;
    /* These two are freed when `convert` returns. */
    struct tm_trace *trace;
    const struct tm_profile *imported; /* as it was read, where the input is a profile */
};

struct tm_entry tm_batch_entry(const struct tm_batch_options *options, const struct tm_batch_file *file)
{
    struct tm_entry entry = {.name = file->name,
                             .input = file->input,
                             .file = file->name,
                             .traces = 1,
                             .covered = TM_UNKNOWN,
                             .start_utc = TM_UNKNOWN,
                             .method = TM_BATCH_METHOD,
                             .stamp = file->stamp,
                             .options = options->fingerprint};
    entry.duration = entry.samples = entry.collections = entry.pause_p99 = entry.events_lost = TM_UNKNOWN;
    return entry;
}

static void fail_entry(struct tm_pool *pool, struct tm_entry *entry, const struct tm_error *error)
{
    struct tm_error located = *error;
    tm_error_locate(&located, NULL);
    entry->status = TM_STATUS_FAILED;
    entry->error = tm_copy_string(pool, located.message);
}

static bool add_once(struct tm_pool *pool, tm_strings *list, const char *item)
{
    TM_EACH(const char *, known, list)
        if (strcmp(*known, item) == 0)
            return false;
    TM_PUSH(pool, list, tm_copy_string(pool, item));
    return true;
}

/* The profile's name as a part of a file's. */
static const char *label_of(struct tm_pool *pool, const struct tm_output *output)
{
    struct tm_text label = {.pool = pool};
    tm_put_file_name(&label, output->profile ? output->profile->name : TM_GC_PART);
    for (size_t i = 0; i < label.size; i++)
        if (strchr(":*?", label.data[i]))
            label.data[i] = '_';
    return tm_text_string(&label);
}

static const char *path_of(const struct job *job, const char *prefix, const struct tm_format *format,
                           const struct tm_output *output)
{
    const char *label = format->profile ? label_of(job->trace->pool, output) : "";
    return tm_format(job->kept, "%s%s%s%s%s", prefix, job->entry->name, *label ? "." : "", label, format->extension);
}

static bool write_file(struct job *job, const char *relative, const struct tm_format *format,
                       const struct tm_output *output, struct tm_error *error)
{
    struct tm_pool *pool = tm_pool_child(job->trace->pool);
    const char *path = tm_format(pool, "%s/%s", job->options->folder, relative);
    if (tm_same_file(job->entry->input, path))
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                       "the output %s is the input; choose another folder with -o", path);
    if (!tm_journal_note(job->options->journal, TM_JOURNAL_WRITING, job->entry->name, relative, error))
        return false;
    struct tm_sink *sink = tm_make_parents(pool, path, error) ? tm_open_output(pool, format, path, error) : NULL;
    bool written = sink && tm_write_output(pool, format, output, sink, &job->notes, error);
    tm_pool_destroy(pool);
    return written;
}

/* Shaping changes a profile in place, so each output of an imported one starts from a copy. */
static bool prepare_output(struct job *job, const struct tm_output_options *wanted, struct tm_output *output,
                           struct tm_error *error)
{
    const struct tm_profile *imported = job->imported;
    if (!imported)
        return tm_prepare_output(job->trace, wanted, output, error);
    if (!wanted->format->profile || (wanted->format->timeline && !wanted->format->aggregates))
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "is %s, which has only totals; %s needs the trace that it was made from",
                       job->recording->reader->description, wanted->format->name);
    struct tm_profile *copy =
        tm_profile_create(imported->tree, imported->name, imported->columns, imported->column_count);
    copy->shown = imported->shown;
    TM_EACH_ROW(const struct tm_sample, sample, &imported->samples)
        tm_profile_add(copy, sample->key, sample->values);
    job->trace->imported = copy;
    return tm_prepare_output(job->trace, wanted, output, error);
}

static void add_total(struct job *job, const char *name, const struct tm_profile *profile)
{
    size_t column = tm_profile_text_column(profile);
    struct tm_entry_total total = {.profile = tm_copy_string(job->kept, name),
                                   .unit = tm_copy_string(job->kept, tm_profile_display_unit(profile, column)),
                                   .value = tm_profile_display(profile, column, tm_profile_total(profile, column))};
    TM_PUSH(job->kept, &job->entry->totals, total);
}

/* Merges and questions across traces read pprof and CSV. Where the outputs have none that will do, one is kept aside.
 */
static bool keep_part(struct job *job, struct tm_output_options wanted, struct tm_output output, struct tm_error *error)
{
    const struct tm_format *format = output.profile ? tm_formats : tm_format_named("gc-csv");
    const char *name = label_of(job->trace->pool, &output);
    if (!add_once(job->kept, &job->entry->part_names, name))
        return true;
    if (output.profile)
        add_total(job, name, output.profile);
    bool rooted = output.profile && output.profile->has_roots && wanted.profile.by == TM_BY_DEFAULT;
    bool is_timeline_default = output.profile && !wanted.profile.name && wanted.format->timeline;
    bool is_asked_for = false;
    TM_EACH(const struct tm_format *const, asked, &job->options->formats)
        is_asked_for |= *asked == format;
    bool an_output_will_do = is_asked_for && !is_timeline_default && !rooted;
    const char *path = path_of(job, an_output_will_do ? "" : ".parts/", format, &output);
    TM_PUSH(job->kept, &job->entry->part_paths, path);
    if (rooted) { /* process ids mean nothing across traces */
        wanted.profile.by = TM_BY_NONE;
        if (!prepare_output(job, &wanted, &output, error))
            return false;
    }
    return an_output_will_do || write_file(job, path, format, &output, error);
}

static const char *name_of_wanted(const struct tm_output_options *wanted)
{
    if (!wanted->format->profile)
        return wanted->format->name;
    return wanted->profile.name ? wanted->profile.name : "default";
}

static bool write_output(struct job *job, const struct tm_output_options *wanted, struct tm_error *error)
{
    struct tm_entry *entry = job->entry;
    struct tm_output output;
    if (!prepare_output(job, wanted, &output, error)) {
        if (error->kind != TM_ERROR_MISSING && error->kind != TM_ERROR_USAGE)
            return false;
        add_once(job->kept, &entry->skipped, name_of_wanted(wanted));
        tm_warn(&job->notes, "%s", error->message);
        return true;
    }
    if (output.profile && !job->imported && entry->samples == TM_UNKNOWN)
        entry->samples = tm_profile_total(output.profile, 0);
    const char *path = path_of(job, "", wanted->format, &output);
    TM_EACH(const char *, written, &entry->outputs)
        if (strcmp(*written, path) == 0)
            return true;
    if (!write_file(job, path, wanted->format, &output, error))
        return false;
    TM_PUSH(job->kept, &entry->outputs, path);
    return !output.profile || keep_part(job, *wanted, output, error);
}

/* For formats that hold no profile. The user did not ask for this one, so it is no matter if the trace lacks it. */
static bool keep_profile(struct job *job, const struct tm_output_options *wanted, struct tm_error *error)
{
    struct tm_output output;
    size_t warnings = job->notes.lines.count;
    bool kept = prepare_output(job, wanted, &output, error)
                    ? keep_part(job, *wanted, output, error)
                    : error->kind == TM_ERROR_MISSING || error->kind == TM_ERROR_USAGE;
    job->notes.lines.count = warnings;
    return kept;
}

/* The process with the most processor time, or else the first that has a name. */
static const char *main_process(const struct tm_summary *summary)
{
    const struct tm_process *best = NULL;
    TM_EACH(const struct tm_process, process, &summary->processes) {
        bool is_idle = process->pid == 0;
        if (process->name && !is_idle && (!best || process->cpu_time > best->cpu_time))
            best = process;
    }
    return best ? best->name : NULL;
}

static void take_figures(struct tm_pool *pool, struct tm_entry *entry, const struct tm_trace *trace)
{
    const char *process = main_process(trace->summary);
    entry->process = process ? tm_copy_string(pool, process) : NULL;
    entry->start_utc = trace->summary->start_utc;
    entry->format = trace->summary->format;
    entry->duration = trace->summary->duration;
    entry->covered = trace->summary->to - trace->summary->from;
    entry->events_lost = trace->summary->events_lost;
    entry->collections = (int64_t)trace->collections->count;
    entry->pause_p99 = tm_collections_distribution(trace->pool, trace->collections, (struct tm_process_id){0},
                                                   offsetof(struct tm_collection, pause))
                           .p99;
}

static bool convert(struct tm_pool *pool, void *context, struct tm_error *error)
{
    struct job *job = context;
    const struct tm_batch_options *options = job->options;
    const struct tm_member *member = job->recording->members.at[0];
    if (member->failure) {
        *error = *member->failure;
        return false;
    }
    TM_VEC(struct tm_output_options) outputs = {0}, kept_only = {0};
    struct tm_output_options common = options->output;
    common.profile.labels = tm_labels_as_tags(pool, &job->entry->labels);
    struct tm_read_options read = options->read;
    read.session.needs |= TM_NEED_COLLECTIONS | TM_NEED_LINES;
    for (size_t i = 0; i < TM_MAX(options->profiles.count, 1); i++) {
        struct tm_output_options wanted = common;
        wanted.profile.name = options->profiles.count ? options->profiles.at[i] : NULL;
        bool writes_profile = false;
        TM_EACH(const struct tm_format *const, format, &options->formats) {
            wanted.format = *format;
            writes_profile |= wanted.format->profile;
            tm_plan_output(pool, &wanted, &read);
            TM_PUSH(pool, &outputs, wanted);
        }
        if (!writes_profile) {
            wanted.format = tm_format_named("pprof");
            tm_plan_output(pool, &wanted, &read);
            TM_PUSH(pool, &kept_only, wanted);
        }
    }
    if (tm_reads_profiles(job->recording->reader))
        read.session.needs &= ~(unsigned)TM_NEED_COLLECTIONS;
    if (!(job->trace = tm_trace_read(pool, job->input, job->recording, &read, &job->notes, error)))
        return false;
    job->imported = job->trace->imported;
    job->is_truncated = !job->imported && job->trace->summary->truncated;
    if (job->imported)
        job->entry->format = job->recording->reader->name;
    else
        take_figures(job->kept, job->entry, job->trace);
    TM_EACH(struct tm_output_options, wanted, &outputs)
        if (!write_output(job, wanted, error))
            return false;
    TM_EACH(struct tm_output_options, wanted, &kept_only)
        if (!keep_profile(job, wanted, error))
            return false;
    if (job->imported)
        return true;
    if (job->entry->samples == TM_UNKNOWN)
        job->entry->samples = (int64_t)tm_trace_sample_count(job->trace);
    return !job->trace->collections->count ||
           keep_part(job, options->output,
                     (struct tm_output){.summary = job->trace->summary, .collections = job->trace->collections}, error);
}

static enum tm_status status_of_finished(const struct job *job)
{
    if (job->is_truncated || job->notes.cut || job->notes.damaged)
        return TM_STATUS_PARTIAL;
    return job->entry->outputs.count ? TM_STATUS_OK : TM_STATUS_SKIPPED;
}

void tm_batch_convert(struct tm_pool *pool, const struct tm_batch_options *options, struct tm_input *input,
                      const struct tm_recording *recording, struct tm_entry *entry)
{
    struct job job = {
        .kept = pool, .options = options, .input = input, .recording = recording, .entry = entry, .notes.pool = pool};
    struct tm_error error;
    const char *misfit = tm_labels_of_trace(pool, options, entry->input, entry->member, &entry->labels);
    if (misfit)
        tm_warn(&job.notes, "%s", misfit);
    if (tm_pool_try(pool, convert, &job, &error)) {
        entry->status = status_of_finished(&job);
    } else if (error.kind == TM_ERROR_MISSING) { /* the filters left nothing */
        entry->status = TM_STATUS_SKIPPED;
        tm_warn(&job.notes, "%s", error.message);
    } else {
        fail_entry(pool, entry, &error);
        entry->part_names.count = entry->part_paths.count = entry->totals.count = 0;
    }
    entry->warnings = job.notes.lines;
}
