/* batch.c: the command to convert folders and archives of traces, and resume where it stopped. */
#include "fleet/run/batch.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/call.h"
#include "fleet/store/hash_text.h"
#include "fleet/store/results.h"

struct options {
    struct tm_batch_options batch;
    struct tm_printing_options printing;
    const char *files_from;
};

static const struct tm_option table[] = {
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .help = "the folder for the outputs and the manifest",
     TM_SETS(text, struct options, batch.folder),
     .neutral = true},
    {.name = "format",
     .letter = 'f',
     .value = "LIST",
     .help = "the formats to write (pprof)",
     TM_SETS(formats, struct options, batch.formats)},
    {.name = "profile",
     .letter = 'p',
     .value = "LIST",
     .help = "the profiles to write; by default the first that each trace has",
     TM_SETS(profiles, struct options, batch.profiles)},
    {.name = "jobs",
     .letter = 'j',
     .value = "N",
     .help = "worker processes; by default the processors that may be used",
     TM_SETS(count, struct options, batch.jobs),
     .neutral = true},
    {.name = "merge",
     .help = "also write each profile of all traces together, and one GC table",
     TM_SETS(flag, struct options, batch.merge),
     .neutral = true},
    {.name = "redo",
     .help = "replace the stored results and labels of these inputs with those of this run",
     TM_SETS(flag, struct options, batch.redo),
     .neutral = true},
    {.name = "shard",
     .value = "I/N",
     .help = "take only share I of N of the files; I counts from 0",
     TM_SETS(shard, struct options, batch.shard),
     .neutral = true},
    {.name = "name-root",
     .value = "DIR",
     .help = "name the outputs by the inputs' paths below this folder; by default the deepest that holds all inputs",
     TM_SETS(text, struct options, batch.name_root),
     .neutral = true},
    {.name = "label-from",
     .value = "TEMPLATE",
     .help = "take labels from each input's path, as in '{service}/{host}/*'",
     TM_SETS(text, struct options, batch.label_from.text)},
    {.name = "label-root",
     .value = "DIR",
     .help = "the folder where that template starts; by default the deepest that holds all inputs",
     .with = TM_OPTION_NAMES("label-from"),
     TM_SETS(text, struct options, batch.label_from.root),
     .neutral = true},
    {TM_INCLUDES(tm_file_list_table, struct options, files_from)},
    {TM_INCLUDES(tm_output_table, struct options, batch.output)},
    {.name = "summary",
     .value = "FORMAT",
     .help = "print the counts of this run on standard output",
     TM_SETS(table_format, struct options, printing),
     .neutral = true},
    {TM_INCLUDES(tm_json_table, struct options, printing)},
    {TM_INCLUDES(tm_weighing_table, struct options, batch.output.profile)},
    {TM_INCLUDES(tm_stack_table, struct options, batch.output.profile)},
    {TM_INCLUDES(tm_gc_filter_table, struct options, batch.read.gc_filter)},
    {TM_INCLUDES(tm_snapshot_table, struct options, batch.output.profile)},
    {TM_INCLUDES(tm_own_prefix_table, struct options, batch.read.own)},
    {TM_INCLUDES(tm_naming_table, struct options, batch.read)},
    {TM_INCLUDES(tm_trace_table, struct options, batch.read)},
    {0},
};

enum { BAR_WIDTH = 30, REDRAW_AFTER = 100000000 };

struct display {
    bool quiet, live, drawn;
    int64_t drawn_at;
};

static void erase(struct display *display)
{
    if (display->drawn)
        tm_write_all(STDERR_FILENO, "\r\x1b[K", 4);
    display->drawn = false;
}

static void show_progress(void *context, const struct tm_batch_counts *counts)
{
    struct display *display = context;
    if (!display->live || !counts->steps || (display->drawn && tm_monotonic_now() - display->drawn_at < REDRAW_AFTER))
        return;
    int filled = (int)(counts->steps_done * BAR_WIDTH / counts->steps);
    fprintf(stderr, "\r[%-*.*s] %" PRId64 "/%" PRId64 ", %" PRId64 " failed", BAR_WIDTH, filled,
            "##############################", counts->steps_done, counts->steps, counts->by_status[TM_STATUS_FAILED]);
    display->drawn = true;
    display->drawn_at = tm_monotonic_now();
}

static void show_problem(void *context, const char *subject, bool warning, const char *message)
{
    struct display *display = context;
    erase(display);
    if (!warning || !display->quiet)
        tm_print_diagnostic(subject, warning ? "warning" : NULL, message);
}

static bool summarize(struct tm_call *call, struct options *options, const struct tm_batch_counts *counts,
                      struct tm_error *error)
{
    int64_t traces = 0;
    struct tm_text statuses = {.pool = call->pool};
    for (size_t status = 0; status < TM_STATUSES; status++) {
        traces += counts->by_status[status];
        tm_put_item(&statuses,
                    tm_format(call->pool, "%" PRId64 " %s", counts->by_status[status], tm_status_names[status]));
    }
    if (traces && counts->by_status[TM_STATUS_SKIPPED] == traces && !call->quiet)
        tm_print_diagnostic(NULL, "warning",
                            "no trace has anything to write with these options; check -p and filters such as --process "
                            "against `tracemill info TRACE`");
    if (!options->printing.format_is_given) {
        if (counts->copies)
            tm_putf(&statuses, "; %" PRId64 " of them copies, which count in no sum", counts->copies);
        if (!call->quiet)
            tm_print_diagnostic(NULL, NULL,
                                tm_format(call->pool,
                                          "%" PRId64 " traces: %s; %" PRId64 " unchanged since an earlier run; %" PRId64
                                          " other files passed over. Details: %s",
                                          traces, tm_text_string(&statuses), counts->unchanged, counts->other_files,
                                          tm_path_in(call->pool, options->batch.folder, TM_MANIFEST_NAME)));
        return true;
    }
    struct tm_printing printing;
    if (!tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    tm_report_fact(printing.report, "traces", "traces", tm_int(traces));
    for (size_t status = 0; status < TM_STATUSES; status++)
        tm_report_fact(printing.report, tm_status_names[status], tm_status_names[status],
                       tm_int(counts->by_status[status]));
    tm_report_fact(printing.report, "unchanged", "unchanged", tm_int(counts->unchanged));
    tm_report_fact(printing.report, "other_files", "other files", tm_int(counts->other_files));
    tm_report_fact(printing.report, "copies", "copies", tm_int(counts->copies));
    tm_report_fact(printing.report, "with_loss", "with loss", tm_int(counts->with_loss));
    return tm_call_end_report(call, &printing, error);
}

/* How much of a setting it is sorted by. Repeats keep their order where that can change what is written. */
static size_t sorted_size(const char *setting)
{
    static const char *const unordered[] = {"include=", "exclude=", "hide=", "pid=", "thread=", "own="};
    for (size_t i = 0; i < TM_COUNT(unordered); i++)
        if (tm_starts_with(setting, unordered[i]))
            return strlen(setting);
    size_t size = strcspn(setting, "=") + 1;
    return tm_starts_with(setting, "label=") ? size + strcspn(setting + size, "=") + 1 : size;
}

static int by_option(const void *left, const void *right, void *context)
{
    const tm_strings *settings = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order =
        strncmp(settings->at[a], settings->at[b], TM_MAX(sorted_size(settings->at[a]), sorted_size(settings->at[b])));
    return order ? order : (a > b) - (a < b);
}

static bool may_differ_in_a_merge(const char *setting)
{
    return tm_starts_with(setting, "label=") || tm_starts_with(setting, "label-from=") ||
           tm_starts_with(setting, "format=");
}

static void take_fingerprints(struct tm_pool *pool, tm_strings *settings, struct tm_batch_options *batch)
{
    tm_ids order = {0};
    for (uint32_t i = 0; i < settings->count; i++)
        TM_PUSH(pool, &order, i);
    TM_SORT(pool, &order, by_option, settings);
    struct tm_text all = {.pool = pool}, for_merging = {.pool = pool};
    TM_EACH(uint32_t, i, &order) {
        tm_putf(&all, "%s\n", settings->at[*i]);
        if (!may_differ_in_a_merge(settings->at[*i]))
            tm_putf(&for_merging, "%s\n", settings->at[*i]);
    }
    batch->settings = *settings;
    batch->fingerprint = tm_hash_text(pool, tm_text_string(&all));
    batch->merge_fingerprint = tm_hash_text(pool, tm_text_string(&for_merging));
}

/* Makes the value of the option, if it was given, an absolute path that ends with a slash. */
static bool resolve_root(struct tm_pool *pool, const char *option, const char **root, struct tm_error *error)
{
    if (!*root)
        return true;
    char resolved[PATH_MAX];
    if (!realpath(*root, resolved))
        return tm_fail_usage(error, "--%s cannot find %s; give a folder that holds the inputs", option, *root);
    *root = tm_format(pool, "%s/", strcmp(resolved, "/") == 0 ? "" : resolved);
    return true;
}

static bool settle_template(struct tm_pool *pool, struct tm_label_template *from, struct tm_error *error)
{
    if (!from->text)
        return true;
    if (!resolve_root(pool, "label-root", &from->root, error))
        return false;
    return tm_label_template_check(pool, from->text, error);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    struct tm_batch_options *batch = &options->batch;
    if (!batch->folder || strcmp(batch->folder, "-") == 0)
        return tm_fail_usage(error, "batch needs a folder for its outputs: -o DIR");
    if (!settle_template(call->pool, &batch->label_from, error) ||
        !resolve_root(call->pool, "name-root", &batch->name_root, error))
        return false;
    bool only_merges =
        batch->merge && !call->operands.count && !options->files_from && tm_is_batch_folder(call->pool, batch->folder);
    if (!only_merges && !tm_call_gather_inputs(call, options->files_from, &batch->read, error))
        return false;
    TM_EACH(const char *, path, &call->operands)
        if (strcmp(*path, "-") == 0)
            return tm_fail_usage(
                error, "batch cannot resume a pipe; save it to a file, or pipe a list of names to --files-from -");
    if (!batch->formats.count)
        TM_PUSH(call->lasting, &batch->formats, tm_formats);
    if (!tm_check_batch(call, batch, error))
        return false;

    batch->output.profile.shaping.source_names = tm_shows_source_names(&batch->read, NULL);
    take_fingerprints(call->pool, &call->settings, batch);
    struct display display = {.quiet = call->quiet, .live = !call->quiet && isatty(STDERR_FILENO)};
    struct tm_batch_counts counts = {0};
    bool done = tm_batch_run(call->pool, &call->operands, batch,
                             (struct tm_batch_observer){&display, show_progress, show_problem}, &counts, error);
    erase(&display);
    call->status = counts.by_status[TM_STATUS_FAILED] ? TM_EXIT_FAILED : TM_EXIT_DONE;
    return done && ((only_merges && !options->printing.format_is_given) || summarize(call, options, &counts, error));
}

const struct tm_command tm_batch_command = {
    .name = "batch",
    .operands = "INPUT... -o DIR",
    .summary = "convert folders and archives of traces, and resume where it stopped",
    .example = "tracemill batch traces/ -o profiles/ -f pprof,gc-csv --merge",
    .fewest = 0,
    .most = SIZE_MAX,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
