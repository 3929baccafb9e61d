/* gather.c: the command to copy the results of several batches into one folder. */
#include "fleet/store/gather.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/call.h"
#include "fleet/page/index_page.h"

struct options {
    const char *folder, *files_from;
    struct tm_printing_options printing;
};

static const struct tm_option table[] = {
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .help = "the folder to add the results to",
     TM_SETS(text, struct options, folder)},
    {TM_INCLUDES(tm_file_list_table, struct options, files_from)},
    {TM_INCLUDES(tm_report_format_table, struct options, printing)},
    {0},
};

static bool open_sources(struct tm_call *call, tm_results_list *sources, struct tm_error *error)
{
    TM_EACH(const char *, path, &call->operands) {
        const struct tm_results *source = tm_results_open(call->pool, *path, error);
        if (!source)
            return false;
        tm_call_about(call, *path);
        tm_lines_warn(&source->manifest->text, &call->notes);
        tm_call_about(call, NULL);
        TM_PUSH(call->pool, sources, source);
    }
    return true;
}

static void report_problems(struct tm_call *call, const char *folder, const struct tm_gather_counts *counts)
{
    if (counts->missing_files) {
        call->status = TM_EXIT_FAILED;
        tm_print_diagnostic(
            counts->first_missing, NULL,
            tm_format(call->pool,
                      "is missing; stored files that are missing: %" PRId64
                      ". The rest was gathered. Restore them, or run their batch again, and gather again",
                      counts->missing_files));
    }
    if (counts->gathered && access(tm_path_in(call->pool, folder, "merged.gc.csv"), F_OK) == 0)
        tm_warn(&call->notes,
                "the merged files are older than these results; `tracemill batch -o %s --merge` renews them", folder);
}

static bool summarize(struct tm_call *call, struct options *options, const struct tm_gather_counts *counts,
                      struct tm_error *error)
{
    if (!options->printing.format_is_given) {
        if (!call->quiet)
            tm_print_diagnostic(NULL, NULL,
                                tm_format(call->pool,
                                          "%" PRId64 " traces gathered; %" PRId64 " were there already. Details: %s",
                                          counts->gathered, counts->unchanged,
                                          tm_path_in(call->pool, options->folder, TM_MANIFEST_NAME)));
        return true;
    }
    struct tm_printing printing;
    if (!tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    tm_report_fact(printing.report, "gathered", "Gathered", tm_int(counts->gathered));
    tm_report_fact(printing.report, "unchanged", "There already", tm_int(counts->unchanged));
    tm_report_fact(printing.report, "missing_files", "Missing files", tm_int(counts->missing_files));
    return tm_call_end_report(call, &printing, error);
}

static bool renew_index_page(struct tm_call *call, const char *folder, struct tm_error *error)
{
    bool is_wanted = tm_has_index_page(call->pool, folder);
    TM_EACH(const char *, source, &call->operands)
        is_wanted |= tm_has_index_page(call->pool, *source);
    return !is_wanted || tm_write_index_page(call->pool, folder, (tm_strings){0}, &call->notes, error);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (!options->folder || strcmp(options->folder, "-") == 0)
        return tm_fail_usage(error, "gather needs a folder to add the results to: -o DIR");
    tm_results_list sources = {0};
    struct tm_folder folder;
    struct tm_gather_counts counts = {0};
    if (!tm_call_gather_inputs(call, options->files_from, &(struct tm_read_options){0}, error) ||
        !open_sources(call, &sources, error) || !tm_folder_open(call->pool, options->folder, &folder, error))
        return false;
    tm_call_about(call, options->folder);
    if (!tm_folder_gather(&folder, &sources, &counts, error) || !tm_folder_compact(&folder, error))
        return false;
    TM_EACH(const char *, warning, &folder.manifest->warnings.lines)
        tm_warn(&call->notes, "%s", *warning);
    report_problems(call, options->folder, &counts);
    if (!renew_index_page(call, options->folder, error))
        return false;
    tm_call_about(call, NULL);
    return summarize(call, options, &counts, error);
}

const struct tm_command tm_gather_command = {
    .name = "gather",
    .operands = "DIR... -o DIR",
    .summary = "copy the results of several batches into one folder, where each recording counts once",
    .example = "tracemill gather east/ west/ -o all/",
    .fewest = 0,
    .most = SIZE_MAX,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
