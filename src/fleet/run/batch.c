#include "fleet/run/batch.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "fleet/page/index_page.h"
#include "fleet/run/convert.h"
#include "fleet/run/maps.h"
#include "fleet/run/names.h"
#include "fleet/run/plan.h"
#include "fleet/run/worker_pool.h"
#include "pipeline/readers.h"

struct run {
    struct tm_pool *pool;
    const struct tm_batch_options *options;
    struct tm_batch_observer observer;
    struct tm_batch_counts *counts;
    struct tm_folder folder;
    tm_batch_files files;
    uint32_t *traces; /* by file, once known */
    TM_VEC(struct tm_task) tasks;
    size_t next_task;
    TM_VEC(struct tm_task) listed_tasks; /* for the traces of archives; the last is next */
    bool has_recorded;
    struct tm_interner counted; /* the names of this run's traces */
    int64_t with_other_labels;  /* traces that keep a stored value in place of this run's */
    const char *other_label;    /* the first such, as KEY=VALUE */
};

static void warn_of_misfit(struct run *run, struct tm_pool *scratch, const struct tm_batch_file *file,
                           const struct tm_entry *entry)
{
    const char *misfit = tm_labels_of_trace(scratch, run->options, file->input, entry->member, &(tm_entry_labels){0});
    const char *trace = entry->member ? tm_format(scratch, "%s: %s", file->input, entry->member) : file->input;
    if (misfit && entry->status != TM_STATUS_FAILED)
        run->observer.problem(run->observer.context, trace, true, misfit);
}

static tm_entry_labels asked_labels(const struct run *run, struct tm_pool *scratch, const struct tm_batch_file *file,
                                    const struct tm_entry *entry)
{
    tm_entry_labels labels = {0};
    tm_labels_of_trace(scratch, run->options, file->input, entry->member, &labels);
    return labels;
}

static void count_trace(struct run *run, struct tm_pool *scratch, const struct tm_batch_file *file,
                        const struct tm_entry *entry)
{
    run->counts->by_status[entry->status]++;
    if (entry->status == TM_STATUS_FAILED)
        return;
    tm_intern_string(&run->counted, entry->name);
    warn_of_misfit(run, scratch, file, entry);
    tm_entry_labels labels = asked_labels(run, scratch, file, entry);
    TM_EACH(const struct tm_entry_label, label, &labels) {
        const char *stored = tm_entry_label(entry, label->key);
        if (stored && strcmp(stored, label->value) != 0) {
            if (!run->with_other_labels++)
                run->other_label = tm_format(run->pool, "%s=%s of %s", label->key, stored, entry->name);
            return;
        }
    }
}

static bool is_up_to_date(const struct run *run, struct tm_pool *scratch, const struct tm_batch_file *file,
                          const struct tm_entry *entry)
{
    if (entry->status == TM_STATUS_FAILED || entry->method < TM_BATCH_METHOD || entry->is_mixed ||
        strcmp(entry->stamp, file->stamp) != 0 || strcmp(entry->options, run->options->fingerprint) != 0)
        return false;
    if (tm_has_new_maps(scratch, run->options, file->input, entry))
        return false;
    bool lacks_fingerprint = !entry->fingerprint && tm_entry_has_result(entry);
    tm_entry_labels labels = asked_labels(run, scratch, file, entry);
    TM_EACH(const struct tm_entry_label, label, &labels)
        if (!tm_entry_label(entry, label->key))
            return false;
    return !lacks_fingerprint && tm_folder_holds(&run->folder, entry);
}

/* Counts it if it is. */
static bool is_done(struct run *run, const struct tm_batch_file *file, const struct tm_manifest_file *old,
                    uint32_t index)
{
    const struct tm_manifest_line *line = tm_manifest_line_of(run->folder.manifest, old, index);
    if (!line || run->options->redo)
        return false;
    struct tm_pool *scratch = tm_pool_child(run->pool);
    struct tm_entry entry;
    bool done =
        tm_manifest_entry(run->folder.manifest, line, scratch, &entry) && is_up_to_date(run, scratch, file, &entry);
    if (done) {
        count_trace(run, scratch, file, &entry);
        run->counts->unchanged++;
    }
    tm_pool_destroy(scratch);
    return done;
}

/* Whether the manifest has a result that was made from this input. */
static bool has_result(struct run *run, const struct tm_batch_file *file)
{
    const struct tm_manifest_file *old = tm_manifest_by_name(run->folder.manifest, file->name);
    for (uint32_t index = 0; old && index < old->traces; index++) {
        const struct tm_manifest_line *line = tm_manifest_line_of(run->folder.manifest, old, index);
        if (line && line->has_result)
            return true;
    }
    return false;
}

/* An input that can no longer be read fails the run, but its entries stay as they are. */
static bool keeps_stored_result(struct run *run, const struct tm_batch_file *file)
{
    int cause = access(file->input, R_OK) == 0 ? 0 : errno;
    if (!cause || !has_result(run, file))
        return false;
    run->counts->by_status[TM_STATUS_FAILED]++;
    run->observer.problem(run->observer.context, file->input, false,
                          tm_format(run->pool,
                                    "cannot be opened: %s; its stored result stays. Check the path and its permissions",
                                    strerror(cause)));
    return true;
}

static void plan_file(struct run *run, uint32_t number)
{
    const struct tm_batch_file *file = &run->files.at[number];
    if (keeps_stored_result(run, file))
        return;
    const struct tm_manifest_file *old = tm_manifest_by_name(run->folder.manifest, file->name);
    size_t first = run->tasks.count;
    run->traces[number] = old ? old->traces : 1;
    for (uint32_t index = 0; index < run->traces[number]; index++)
        if (!old || !is_done(run, file, old, index))
            TM_PUSH(run->pool, &run->tasks, (struct tm_task){.file = number, .index = index});
    if (run->tasks.count - first == run->traces[number]) {
        run->tasks.count = first;
        run->traces[number] = 1;
        TM_PUSH(run->pool, &run->tasks, (struct tm_task){.file = number, .index = TM_WHOLE_INPUT});
    }
}

static bool is_named_like_a_trace(const char *path)
{
    const struct tm_reader *reader = tm_reader_of_extension(path);
    return reader && reader->kind == TM_READS_EVENTS;
}

/* The traces of an archive go first in the queue, while a worker still has it open. */
static void take_listing(struct run *run, struct tm_worker *worker, struct tm_reply reply, const char *text)
{
    uint32_t number = worker->task.file;
    run->counts->other_files += reply.others;
    if (reply.traces == 1)
        return;
    worker->busy = false;
    run->counts->steps_done++;
    if (!reply.traces && *text && is_named_like_a_trace(run->files.at[number].input))
        run->observer.problem(run->observer.context, run->files.at[number].input, true, text);
    if (!reply.traces)
        return;
    run->traces[number] = reply.traces;
    run->counts->steps += reply.traces;
    for (uint32_t index = reply.traces; index--;)
        TM_PUSH(run->pool, &run->listed_tasks, (struct tm_task){.file = number, .index = index});
}

static bool take_task(struct run *run, struct tm_task *task)
{
    if (run->listed_tasks.count)
        *task = run->listed_tasks.at[--run->listed_tasks.count];
    else if (run->next_task < run->tasks.count)
        *task = run->tasks.at[run->next_task++];
    else
        return false;
    return true;
}

static struct tm_entry failed_entry(struct run *run, struct tm_pool *pool, struct tm_worker *worker,
                                    const char *message)
{
    struct tm_entry entry = tm_batch_entry(run->options, &run->files.at[worker->task.file]), started;
    struct tm_error ignored;
    entry.index = worker->task.index == TM_WHOLE_INPUT ? 0 : worker->task.index;
    entry.traces = run->traces[worker->task.file];
    if (worker->started.size && tm_parse_entry(pool, tm_text_string(&worker->started), &started, &ignored)) {
        entry.name = started.name;
        entry.member = started.member;
    }
    entry.status = TM_STATUS_FAILED;
    entry.error = message;
    return entry;
}

static bool make_way(struct run *run, struct tm_worker *worker, struct tm_error *error)
{
    struct tm_pool *scratch = tm_pool_child(run->pool);
    struct tm_entry unfinished =
        failed_entry(run, scratch, worker, "a run was stopped while it converted this trace; run the batch again");
    if (!tm_folder_make_way(&run->folder, scratch, &unfinished, error))
        return false;
    tm_pool_destroy(scratch);
    tm_worker_resume(worker);
    return true;
}

static void tell_of(struct run *run, struct tm_pool *scratch, const struct tm_entry *entry, enum tm_recorded recorded)
{
    bool is_one_of_several = entry->traces > 1 && entry->member;
    const char *trace = is_one_of_several ? tm_format(scratch, "%s: %s", entry->input, entry->member) : entry->input;
    if (entry->error && recorded != TM_RECORDED)
        run->observer.problem(run->observer.context, trace, false,
                              tm_format(scratch, "%s. Its stored result stays", entry->error));
    else if (entry->error)
        run->observer.problem(run->observer.context, trace, false, entry->error);
    else if (recorded == TM_KEPT_LONGER)
        run->observer.problem(
            run->observer.context, trace, true,
            "is now only a piece of the recording that it was; the stored result and its outputs stay");
}

static bool record(struct run *run, struct tm_worker *worker, struct tm_reply reply, const char *text,
                   struct tm_error *error)
{
    struct tm_pool *scratch = tm_pool_child(run->pool);
    const struct tm_batch_file *file = &run->files.at[worker->task.file];
    struct tm_entry entry;
    if (reply.kind != TM_REPLY_DONE)
        entry = failed_entry(run, scratch, worker, text);
    else if (!tm_parse_entry(scratch, text, &entry, error))
        return false;
    bool is_whole_input = reply.kind != TM_REPLY_DONE && !worker->started.size;
    enum tm_recorded recorded = TM_KEPT_RESULT;
    if (!(is_whole_input && has_result(run, file)) &&
        !tm_folder_record(&run->folder, scratch, &entry, run->options->redo, &recorded, error))
        return false;
    worker->busy = false;
    run->has_recorded |= recorded == TM_RECORDED;
    run->counts->steps_done++;
    count_trace(run, scratch, file, &entry);
    tell_of(run, scratch, &entry, recorded);
    tm_pool_destroy(scratch);
    return true;
}

static bool convert_all(struct run *run, struct tm_worker_pool *workers, struct tm_error *error)
{
    for (;;) {
        struct tm_task task;
        TM_EACH(struct tm_worker, worker, &workers->all)
            if (!worker->busy && take_task(run, &task) && !tm_worker_pool_assign(workers, worker, task, error))
                return false;
        run->observer.progress(run->observer.context, run->counts);
        struct tm_reply reply;
        const char *text;
        struct tm_worker *worker = tm_worker_pool_await(workers, &reply, &text);
        if (!worker)
            return true;
        bool has_lost_its_traces = reply.kind == TM_REPLY_LISTED && !reply.traces &&
                                   tm_manifest_by_name(run->folder.manifest, run->files.at[worker->task.file].name);
        if (has_lost_its_traces)
            reply.kind = TM_REPLY_FAILED;
        if (has_lost_its_traces && !*text)
            text = "no longer holds a trace; copy the file again, or remove it";
        bool is_handled = true;
        if (reply.kind == TM_REPLY_LISTED)
            take_listing(run, worker, reply, text);
        else if (reply.kind == TM_REPLY_STARTED)
            tm_put(&worker->started, text);
        else if (reply.kind == TM_REPLY_DISPLACES)
            is_handled = make_way(run, worker, error);
        else
            is_handled = record(run, worker, reply, text, error);
        if (!is_handled)
            return false;
    }
}

/* Which of several traces is the copy is known only once the folder is compacted. */
static void sum_up(struct run *run)
{
    const struct tm_manifest *manifest = run->folder.manifest;
    struct tm_batch_counts *counts = run->counts;
    struct tm_entry example = {0};
    TM_EACH(const uint32_t, id, &manifest->order) {
        const struct tm_manifest_line *line = &manifest->lines.at[*id];
        if (tm_interner_find(&run->counted, line->name, strlen(line->name)) == TM_ABSENT)
            continue;
        counts->copies += line->original != *id;
        if (line->has_loss && !counts->with_loss++)
            tm_manifest_entry(manifest, line, run->pool, &example);
    }
    if (example.loss)
        run->observer.problem(run->observer.context, run->options->folder, true,
                              tm_format(run->pool, "%" PRId64 " of the traces lack some data, such as %s: %s",
                                        counts->with_loss, example.name, example.loss));
    if (run->with_other_labels)
        run->observer.problem(run->observer.context, run->options->folder, true,
                              tm_format(run->pool,
                                        "%" PRId64 " of the traces keep a stored label that differs from this run's, "
                                        "such as %s; --redo replaces it",
                                        run->with_other_labels, run->other_label));
}

static void warn_of_faulty_lines(struct run *run)
{
    TM_EACH(const char *, warning, &run->folder.manifest->warnings.lines)
        run->observer.problem(run->observer.context, run->options->folder, true, *warning);
}

static void warn_of_outdated_merge(struct run *run)
{
    const char *table = tm_format(run->pool, "%s/merged.gc.csv", run->options->folder);
    if (run->has_recorded && access(table, F_OK) == 0)
        run->observer.problem(run->observer.context, run->options->folder, true,
                              "the merged files are older than this run's results; add --merge to renew them");
}

static bool renew_index_page(struct run *run, struct tm_error *error)
{
    const struct tm_batch_options *options = run->options;
    bool is_wanted = tm_has_index_page(run->pool, options->folder);
    TM_EACH(const struct tm_format *const, format, &options->formats)
        is_wanted |= (*format)->overview;
    struct tm_notes notes = {.pool = run->pool};
    if (is_wanted && !tm_write_index_page(run->pool, options->folder, options->read.own, &notes, error))
        return false;
    TM_EACH(const char *, warning, &notes.lines)
        run->observer.problem(run->observer.context, options->folder, true, *warning);
    return true;
}

bool tm_batch_run(struct tm_pool *pool, const tm_strings *paths, const struct tm_batch_options *asked,
                  struct tm_batch_observer observer, struct tm_batch_counts *counts, struct tm_error *error)
{
    struct tm_batch_options *options = TM_NEW(pool, struct tm_batch_options);
    *options = *asked;
    struct run run = {
        .pool = pool, .options = options, .observer = observer, .counts = counts, .counted = tm_interner_make(pool)};
    if (!tm_folder_open(pool, options->folder, &run.folder, error))
        return false;
    options->store = &run.folder;
    run.files = tm_batch_discover(pool, paths, options);
    if (!options->label_from.root && run.files.count)
        options->label_from.root = run.files.at[0].root;
    if (!tm_reserve_names(&run.folder, &run.files, error))
        return false;
    run.traces = TM_ARRAY(pool, uint32_t, run.files.count);
    for (uint32_t number = 0; number < run.files.count; number++)
        plan_file(&run, number);
    counts->steps = (int64_t)run.tasks.count;
    struct tm_pool *workers_memory = tm_pool_child(pool);
    bool converted = convert_all(&run, tm_worker_pool_create(workers_memory, options, &run.files), error);
    tm_pool_destroy(workers_memory);
    if (!converted || !tm_folder_compact(&run.folder, error))
        return false;
    warn_of_faulty_lines(&run);
    sum_up(&run);
    if (!options->merge) {
        warn_of_outdated_merge(&run);
    } else if (!tm_batch_merge(&run.folder, options, observer, error)) {
        renew_index_page(&run, &(struct tm_error){0}); /* the traces' own pages are there all the same */
        return false;
    }
    return renew_index_page(&run, error);
}
