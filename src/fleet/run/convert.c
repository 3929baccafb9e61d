#include "fleet/run/convert.h"

#include <stddef.h>
#include <sys/stat.h>

#include "fleet/run/job.h"
#include "fleet/run/maps.h"
#include "fleet/run/plan.h"
#include "fleet/store/copies.h"
#include "fleet/store/folder.h"
#include "pipeline/readers.h"
#include "topics/gc/gc.h"

struct conversion {
    struct tm_job job;
    const struct tm_batch_trace *source;
    struct tm_entry old; /* the result that this one may continue, or zeros */
    tm_strings profiles; /* those asked for; NULL stands for the default */
    struct tm_read_options asked, whole;
    bool is_partial;
    bool renews; /* the old result is computed again, for --redo or a new perf map */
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
                             .options = options->fingerprint,
                             .merge_options = options->merge_fingerprint};
    entry.duration = entry.samples = entry.collections = entry.pause_p99 = entry.events_lost = TM_UNKNOWN;
    return entry;
}

static void fail_entry(struct tm_pool *pool, struct tm_entry *entry, const struct tm_error *error)
{
    struct tm_error located = *error;
    tm_error_locate(&located, NULL);
    entry->status = TM_STATUS_FAILED;
    entry->error = tm_copy_string(pool, located.message);
    entry->fingerprint = NULL;
    entry->outputs.count = entry->totals.count = 0;
    entry->part_names.count = entry->part_paths.count = entry->merge_names.count = entry->merge_paths.count = 0;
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
    entry->has_default_events = tm_trace_has_default_events(trace);
    const tm_collections *chosen = tm_chosen_collections(trace);
    entry->collections = (int64_t)chosen->count;
    entry->pause_p99 = tm_collections_distribution(trace->pool, chosen, offsetof(struct tm_collection, pause)).p99;
}

static void plan_profile(struct tm_pool *pool, struct tm_profile_options profile, struct tm_read_options *read)
{
    tm_plan_output(pool, &(struct tm_output_options){.format = tm_format_named("pprof"), .profile = profile}, read);
}

static void plan_outputs(struct conversion *conversion, struct tm_pool *pool)
{
    const struct tm_batch_options *options = conversion->job.options;
    struct tm_read_options *read = &conversion->asked;
    *read = options->read;
    read->session.needs |= TM_NEED_COLLECTIONS | TM_NEED_LINES;
    struct tm_output_options wanted = options->output;
    TM_EACH(const char *, profile, &conversion->profiles) {
        wanted.profile.name = *profile;
        plan_profile(pool, wanted.profile, read);
        TM_EACH(const struct tm_format *const, format, &options->formats) {
            wanted.format = *format;
            tm_plan_output(pool, &wanted, read);
        }
    }
    if (tm_reads_profiles(conversion->job.reader))
        read->session.needs &= ~(unsigned)TM_NEED_COLLECTIONS;
}

/* Whether the old part is as good as a new one from the same recording. */
static bool is_current(const struct conversion *conversion, const char *name)
{
    const struct tm_entry *old = &conversion->old;
    const struct tm_job *job = &conversion->job;
    return old->fingerprint && old->method >= TM_BATCH_METHOD && !conversion->renews && !old->is_mixed &&
           tm_folder_has_file(job->options->store, tm_entry_part(old, name));
}

static bool can_be_made(const struct conversion *conversion, const char *name)
{
    return tm_is_profile_name(name) && !tm_reads_profiles(conversion->job.reader);
}

/* For the stored profiles that may have to be made anew. */
static void plan_old_profiles(struct conversion *conversion, struct tm_pool *pool)
{
    const struct tm_entry *old = &conversion->old;
    TM_EACH(const char *const, name, &old->part_names) {
        bool may_stay = is_current(conversion, *name) && strcmp(old->stamp, conversion->job.entry->stamp) == 0;
        if (!may_stay && can_be_made(conversion, *name))
            plan_profile(pool, (struct tm_profile_options){.name = *name}, &conversion->whole);
    }
}

/* The pass for the stored result has no filter. */
static void plan_whole(struct conversion *conversion, struct tm_pool *pool)
{
    struct tm_read_options *read = &conversion->whole;
    *read = conversion->asked;
    if (read->threads.count)
        read->needs_if_recorded |= TM_NEED_THREADS;
    read->session.from = read->session.to = (struct tm_moment){0};
    read->session.request_filters = read->processes = read->threads = (tm_strings){0};
    read->session.route_field = NULL;
    read->gc_filter = read->session.induced = (struct tm_gc_filter){0};
    read->naming = (struct tm_naming){0};
    read->takes_fingerprint = true;
    plan_old_profiles(conversion, pool);
}

static bool read_whole(struct conversion *conversion, struct tm_pool *pool, struct tm_error *error)
{
    struct tm_job *job = &conversion->job;
    const struct tm_batch_trace *source = conversion->source;
    job->trace = tm_trace_read(pool, source->input, source->recording, &conversion->whole, &job->notes, error);
    if (!job->trace)
        return false;
    job->imported = job->trace->imported;
    job->entry->fingerprint = tm_copy_string(job->kept, job->trace->fingerprint);
    job->entry->loss = job->notes.first_loss;
    conversion->is_partial = job->notes.cut || job->notes.damaged || (!job->imported && job->trace->summary->truncated);
    if (job->imported)
        job->entry->format = job->reader->name;
    else
        take_figures(job->kept, job->entry, job->trace);
    if (!job->imported)
        tm_note_maps(job->kept, job->options, job->trace->summary, job->entry);
    return true;
}

static bool remake_part(struct conversion *conversion, const char *name, struct tm_error *error)
{
    if (strcmp(name, TM_GC_PART) == 0)
        return tm_job_store_collections(&conversion->job, error);
    if (tm_reads_profiles(conversion->job.reader))
        return tm_job_store_profile(&conversion->job, NULL, false, error);
    return !can_be_made(conversion, name) || tm_job_store_profile(&conversion->job, name, false, error);
}

/* The name of a part is spelled for a file, so that of a profile of events may be known only from this run's -p. */
static bool remake_as_asked(struct conversion *conversion, struct tm_error *error)
{
    TM_EACH(const char *, profile, &conversion->profiles)
        if (!tm_job_store_profile(&conversion->job, *profile, false, error))
            return false;
    return true;
}

/* Continues the old result, of this recording or a shorter piece of it. A part that cannot be made anew stays,
 * and is marked for a run that asks for it. */
static bool continue_result(struct conversion *conversion, enum tm_kinship kinship, struct tm_error *error)
{
    struct tm_job *job = &conversion->job;
    struct tm_entry *entry = job->entry;
    const struct tm_entry *old = &conversion->old;
    entry->revision = old->revision + conversion->renews;
    if (!conversion->renews && kinship == TM_KIN_SAME && old->used_maps.count)
        entry->used_maps = old->used_maps; /* the parts that stay have their names from these */
    if (!job->options->redo)
        tm_labels_overlay(job->kept, &entry->labels, &old->labels);
    TM_EACH(const char *const, name, &old->part_names) {
        const char *path = tm_entry_part(old, *name);
        bool exists = tm_folder_has_file(job->options->store, path);
        bool is_own = exists && strcmp(path, tm_job_part_path(job, *name)) == 0;
        bool stays = is_own || (kinship == TM_KIN_SAME && is_current(conversion, *name));
        if (!stays && !remake_part(conversion, *name, error))
            return false;
        if (!stays && !tm_entry_part(entry, *name) && !remake_as_asked(conversion, error))
            return false;
        if (!exists || tm_entry_part(entry, *name))
            continue;
        tm_entry_take_part(job->kept, entry, old, *name);
        entry->is_mixed |= !stays && (kinship != TM_KIN_SAME || old->is_mixed || old->may_be_shaped);
        entry->may_be_shaped |= !stays && old->may_be_shaped;
        if (stays && entry->samples == TM_UNKNOWN && strcmp(*name, TM_GC_PART) != 0)
            entry->samples = old->samples;
    }
    return true;
}

/* Where the outputs will differ from the whole result, that is made first. Each format may have its own default. */
static bool store_whole(struct conversion *conversion, struct tm_error *error)
{
    struct tm_job *job = &conversion->job;
    bool any_prefers_wall = false, any_prefers_cpu = !tm_batch_writes_profiles(job->options);
    TM_EACH(const struct tm_format *const, format, &job->options->formats) {
        any_prefers_wall |= (*format)->profile && (*format)->timeline;
        any_prefers_cpu |= (*format)->profile && !(*format)->timeline;
    }
    TM_EACH(const char *, profile, &conversion->profiles)
        if ((any_prefers_cpu && !tm_job_store_profile(job, *profile, false, error)) ||
            (any_prefers_wall && !tm_job_store_profile(job, *profile, true, error)))
            return false;
    return tm_job_store_collections(job, error);
}

static bool needs_own_pass(const struct conversion *conversion)
{
    const struct tm_read_options *read = &conversion->asked;
    bool is_refused = conversion->job.imported && (read->processes.count || read->threads.count);
    return is_refused || tm_gc_filter_is_set(&read->session.induced) || read->session.from.given ||
           read->session.to.given || read->session.request_filters.count || read->session.route_field;
}

/* A member of an archive can be opened again. An input that is the trace itself has been used up. */
static bool read_again(struct conversion *conversion, struct tm_pool *pool, const struct tm_read_options *read,
                       struct tm_error *error)
{
    struct tm_job *job = &conversion->job;
    struct tm_input *input = conversion->source->input;
    const struct tm_recording *recording = conversion->source->recording;
    tm_pool_destroy(job->trace->pool);
    job->trace = NULL;
    if (input->stream) {
        struct stat status;
        if (stat(input->path, &status) == 0 && !S_ISREG(status.st_mode))
            return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                           "is a pipe, and this needs a second pass; save it to a file");
        input = tm_input_open(pool, input->path, conversion->asked.encoding, error);
        if (!input || !(recording = tm_only_recording(input, NULL, error)))
            return false;
        input->parts_beside = conversion->source->input->parts_beside;
    }
    job->trace = tm_trace_read(tm_pool_child(pool), input, recording, read, &job->notes, error);
    return job->trace != NULL;
}

static bool write_outputs(struct conversion *conversion, struct tm_pool *pool, struct tm_error *error)
{
    struct tm_job *job = &conversion->job;
    uint64_t sample_events = job->imported ? 0 : tm_trace_sample_count(job->trace);
    bool is_ready = true;
    if (tm_batch_reshapes(job->options)) {
        if (!store_whole(conversion, error))
            return false;
        is_ready = needs_own_pass(conversion) ? read_again(conversion, pool, &conversion->asked, error)
                                              : tm_trace_narrow(job->trace, &conversion->asked, error);
    }
    for (size_t i = 0; is_ready && i < conversion->profiles.count; i++)
        if (!tm_job_write_outputs(job, conversion->profiles.at[i], error))
            return false;
    if (!tm_reads_profiles(job->reader) && job->entry->samples == TM_UNKNOWN)
        job->entry->samples = (int64_t)sample_events;
    return is_ready && tm_job_keep_collections(job, error);
}

/* A trace that will count in the place of another line makes that line's profiles too, which may take another pass. */
static bool take_over(struct conversion *conversion, struct tm_pool *pool, const struct tm_entry *superseded,
                      struct tm_error *error)
{
    unsigned needs = conversion->whole.session.needs;
    conversion->old = *superseded;
    plan_old_profiles(conversion, pool);
    return conversion->whole.session.needs == needs || read_again(conversion, pool, &conversion->whole, error);
}

static bool convert(struct tm_pool *pool, void *context, struct tm_error *error)
{
    struct conversion *conversion = context;
    const struct tm_batch_trace *source = conversion->source;
    const struct tm_member *member = source->recording->members.at[0];
    if (member->failure) {
        *error = *member->failure;
        return false;
    }
    const char *idle_options = conversion->job.options->idle_options[conversion->job.reader->kind];
    if (idle_options)
        tm_warn(&conversion->job.notes, "%s", idle_options);
    plan_outputs(conversion, pool);
    plan_whole(conversion, pool);
    if (!read_whole(conversion, tm_pool_child(pool), error))
        return false;
    struct tm_job *job = &conversion->job;
    enum tm_kinship kinship = conversion->old.name ? tm_entry_kinship(job->entry, &conversion->old) : TM_KIN_DIFFERENT;
    if (kinship == TM_KIN_SHORTER)
        return true;
    if (conversion->old.name && kinship == TM_KIN_DIFFERENT && !source->await_way(source->context))
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "the run has ended; run the batch again");
    if (kinship == TM_KIN_DIFFERENT) /* the new maps were for another recording */
        conversion->renews = job->options->redo;
    struct tm_entry superseded;
    enum tm_kinship with_superseded;
    if (tm_folder_superseded(job->options->store, job->entry, conversion->renews, job->kept, &superseded,
                             &with_superseded)) {
        kinship = with_superseded;
        if (!take_over(conversion, pool, &superseded, error))
            return false;
    }
    if (kinship != TM_KIN_DIFFERENT && !continue_result(conversion, kinship, error))
        return false;
    return write_outputs(conversion, pool, error);
}

static enum tm_status status_of_finished(const struct conversion *conversion)
{
    if (conversion->is_partial)
        return TM_STATUS_PARTIAL;
    return conversion->job.entry->outputs.count ? TM_STATUS_OK : TM_STATUS_SKIPPED;
}

void tm_batch_convert(struct tm_pool *pool, const struct tm_batch_options *options, const struct tm_batch_trace *trace,
                      struct tm_entry *entry)
{
    struct conversion conversion = {
        .job =
            {.kept = pool, .options = options, .reader = trace->recording->reader, .entry = entry, .notes.pool = pool},
        .source = trace,
        .profiles = options->profiles,
    };
    struct tm_notes *notes = &conversion.job.notes;
    if (!conversion.profiles.count)
        TM_PUSH(pool, &conversion.profiles, NULL);
    if (!tm_folder_result(options->store, entry->name, pool, &conversion.old))
        conversion.old = (struct tm_entry){0};
    conversion.renews = options->redo || tm_has_new_maps(pool, options, entry->input, &conversion.old);
    const char *misfit = tm_labels_of_trace(pool, options, entry->input, entry->member, &entry->labels);
    if (misfit)
        tm_warn(notes, "%s", misfit);
    struct tm_error error;
    if (tm_pool_try(pool, convert, &conversion, &error)) {
        entry->status = status_of_finished(&conversion);
    } else if (error.kind == TM_ERROR_MISSING) { /* the filters left nothing */
        entry->status = status_of_finished(&conversion);
        tm_warn(notes, "%s", error.message);
    } else {
        fail_entry(pool, entry, &error);
    }
    entry->warnings = notes->lines;
}
