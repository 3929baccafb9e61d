/* merge.c: the command to add up traces, pprof and folded files into one profile. */
#include "transform/merge.h"

#include "cli/call.h"
#include "model/cpu_mix.h"
#include "transform/roots.h"

struct options {
    struct tm_file_options file;
    struct tm_read_options read;
    const char *files_from;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_file_table, struct options, file)},
    {TM_INCLUDES(tm_file_list_table, struct options, files_from)},
    {TM_INCLUDES(tm_output_table, struct options, file.output)},
    {TM_INCLUDES(tm_profile_table, struct options, file.output.profile)},
    {TM_INCLUDES(tm_snapshot_table, struct options, file.output.profile)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (!options->file.path)
        return tm_fail_usage(error, "merge needs an output: -o FILE, or -o - for standard output");
    struct tm_output_options *wanted = &options->file.output;
    bool is_stated = wanted->format != NULL;
    if (!wanted->format)
        wanted->format = tm_format_of_path(call->pool, options->file.path);
    wanted->aggregate = true;
    wanted->profile.shaping.source_names = tm_shows_source_names(&options->read, NULL);
    if (!wanted->format->aggregates)
        return tm_fail_usage(
            error, "a merge has only totals, so it cannot be %s; `batch --merge` makes one GC table of many traces",
            wanted->format->name);
    if (wanted->profile.by == TM_BY_DEFAULT)
        wanted->profile.by = TM_BY_NONE;
    if (!tm_check_format(call, wanted, error))
        return false;
    tm_plan_output(call->pool, wanted, &options->read);
    if (!tm_call_gather_inputs(call, options->files_from, &options->read, error))
        return false;
    struct tm_sink *sink = tm_call_open_output(
        call,
        (struct tm_named_output){
            .path = options->file.path, .kind = TM_OUTPUT_PROFILE, .format = wanted->format, .is_stated = is_stated},
        error);
    if (!sink)
        return false;
    struct tm_merger merger = {.tree = tm_tree_create(call->pool)};
    struct tm_cpu_mix mix = {0};
    tm_strings warnings = {0};
    TM_EACH(const char *, path, &call->operands) {
        struct tm_pool *scratch = tm_pool_child(call->pool);
        const struct tm_profile *profile =
            tm_call_profile(call, scratch, *path, &options->read, &wanted->profile, error);
        if (!profile || !tm_merger_add(&merger, profile, error))
            return false;
        tm_cpu_mix_add(&mix, profile, *path);
        tm_call_keep_warnings(call, &warnings);
        tm_pool_destroy(scratch);
    }
    tm_call_about(call, NULL);
    tm_warn_of_cpu_mix(&call->notes, &mix);
    struct tm_output output = {.title = "merged",
                               .warnings = warnings,
                               .profile = tm_merger_finish(&merger),
                               .style = options->read.naming.style};
    if (!output.profile)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "the list of files is empty, so there is nothing to merge");
    return tm_write_output(call->pool, wanted->format, &output, sink, &call->notes, error);
}

const struct tm_command tm_merge_command = {
    .name = "merge",
    .operands = "FILE... -o OUT",
    .summary = "add up traces, pprof and folded files into one profile",
    .example = "tracemill merge monday.nettrace tuesday.pb.gz -p cpu -o week.pb.gz",
    .fewest = 0,
    .most = SIZE_MAX,
    .options = table,
    .options_size = sizeof(struct options),
    .lacks = TM_WITH_TIMELINE,
    .run = run,
};
