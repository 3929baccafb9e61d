/* convert.c: the command to write one trace as a profile or a table of collections. */
#include <sys/stat.h>

#include "cli/call.h"
#include "pipeline/readers.h"

struct options {
    struct tm_file_options file;
    struct tm_read_options read;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_file_table, struct options, file)},
    {TM_INCLUDES(tm_output_table, struct options, file.output)},
    {TM_INCLUDES(tm_profile_table, struct options, file.output.profile)},
    {TM_INCLUDES(tm_gc_filter_table, struct options, read.gc_filter)},
    {TM_INCLUDES(tm_snapshot_table, struct options, file.output.profile)},
    {TM_INCLUDES(tm_own_prefix_table, struct options, read.own)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

/* The length of `path` without its last extension. */
static int without_extension(const char *path, int size)
{
    const char *name = tm_base_name(path), *dot = memrchr(name, '.', (size_t)(path + size - name));
    return dot && dot > name ? (int)(dot - path) : size;
}

static bool has_ending(struct tm_pool *pool, const char *path, int size, const char *const *endings)
{
    for (; *endings; endings++)
        if (tm_ends_with(tm_copy(pool, path, (size_t)size), *endings))
            return true;
    return false;
}

/* app.nettrace and app.nettrace.zst both give app.pb.gz. */
static const char *name_after(struct tm_pool *pool, const char *input, const struct tm_format *format)
{
    static const char *const containers[] = {".gz", ".zst", ".xz", ".bz2", ".zip", ".7z", ".tar", ".tgz", NULL};
    int whole = (int)strlen(input), size = whole;
    while (has_ending(pool, input, size, containers) && without_extension(input, size) < size)
        size = without_extension(input, size);
    if (size == whole || tm_reader_of_extension(tm_copy(pool, input, (size_t)size)))
        size = without_extension(input, size);
    if (tm_ends_with(tm_copy(pool, input, (size_t)size), ".speedscope"))
        size = without_extension(input, size);
    return tm_format(pool, "%.*s%s", size, input, format->extension);
}

static const char *output_path(struct tm_pool *pool, const char *input, const char *given,
                               const struct tm_format *format)
{
    static const char *const kept[] = {".json", ".gz", ".zst", NULL};
    bool piped = strcmp(input, "-") == 0;
    if (!given)
        return piped ? "-" : name_after(pool, input, format);
    struct stat status;
    bool exists = strcmp(given, "-") != 0 && stat(given, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return tm_format(pool, "%s/%s", given, name_after(pool, piped ? "trace" : tm_base_name(input), format));
    int size = (int)strlen(given);
    if (!format->replaces_extension || strcmp(given, "-") == 0 || tm_starts_with(given, "/dev/std") ||
        tm_starts_with(given, "/dev/fd/") || (exists && !S_ISREG(status.st_mode)) ||
        has_ending(pool, given, size, kept))
        return given;
    return tm_format(pool, "%.*s%s", without_extension(given, size), given, format->extension);
}

/* A script that asked for one name and got another must hear of it too, so that is said even without a terminal. */
static void tell_of_output(struct tm_call *call, const char *given, const char *path, const struct tm_output *output)
{
    if (strcmp(path, "-") == 0)
        return;
    const char *message =
        tm_format(call->pool, "wrote %s (%s)", path, output->profile ? output->profile->name : "collections");
    bool is_as_asked = !given || strcmp(given, path) == 0 || tm_starts_with(path, tm_format(call->pool, "%s/", given));
    if (is_as_asked) {
        tm_call_tell(call, message);
        return;
    }
    tm_call_about(call, call->subject);
    if (!call->quiet)
        tm_print_diagnostic(
            NULL, NULL,
            tm_format(call->pool, "%s, not %s; a name that ends in .json is kept as it is", message, given));
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (!call->operands.count)
        TM_PUSH(call->lasting, &call->operands, "trace.nettrace");
    const char *input = call->operands.at[0];
    struct tm_output_options *wanted = &options->file.output;
    wanted->profile.shaping.source_names = tm_shows_source_names(&options->read, NULL);
    bool is_stated = wanted->format != NULL;
    if (!wanted->format)
        wanted->format = tm_format_of_path(call->pool, options->file.path ? options->file.path : "");
    const char *path = output_path(call->pool, input, options->file.path, wanted->format);
    if (!tm_check_format(call, wanted, error))
        return false;
    tm_plan_output(call->pool, wanted, &options->read);

    /* Both ends are opened before the pass, so that a mistake costs no waiting. */
    tm_call_about(call, input);
    struct tm_input *opened = tm_input_open(call->pool, input, options->read.encoding, error);
    if (!opened)
        return false;
    const struct tm_recording *recording = tm_only_recording(opened, options->read.member, error);
    if (!recording || !tm_check_input(call, recording, error))
        return false;
    struct tm_sink *sink = tm_call_open_output(
        call,
        (struct tm_named_output){
            .path = path, .kind = TM_OUTPUT_PROFILE, .format = wanted->format, .is_stated = is_stated},
        error);
    if (!sink)
        return false;
    struct tm_trace *trace = tm_trace_read(call->pool, opened, recording, &options->read, &call->notes, error);
    struct tm_output output;
    if (!trace || !tm_prepare_output(trace, wanted, &output, error))
        return false;
    if (output.profile && !tm_check_profile(call, output.profile, error))
        return false;
    if (output.profile && options->read.own.count)
        tm_call_check_own(call, output.profile, (struct tm_view_options){.own = options->read.own});
    if (!tm_write_output(call->pool, wanted->format, &output, sink, &call->notes, error))
        return false;
    tell_of_output(call, options->file.path, path, &output);
    return true;
}

const struct tm_command tm_convert_command = {
    .name = "convert",
    .operands = "[TRACE]",
    .summary = "write one trace as a profile or a table of collections",
    .example = "tracemill convert app.nettrace -f folded -o - | flamegraph.pl > cpu.svg",
    .fewest = 0,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
