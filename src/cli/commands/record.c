/* record.c: the command to record a running process, or a program from its start. */
#include <ctype.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/escape.h"
#include "cli/recording.h"
#include "cli/urls.h"
#include "profiles/kinds.h"
#include "record/kernel/rate.h"
#include "record/process.h"

#define TRACE_ENDING ".nettrace.zst"
#define PLAIN_MARKS "._-"
enum { LONGEST_PROGRAM_NAME = 64 };

struct options {
    struct tm_record_options record;
    const char *output, *socket;
};

static const struct tm_option table[] = {
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "the trace, as a.nettrace.zst; or a format, as a.html, with the trace beside it",
     TM_SETS(text, struct options, output)},
    {.name = "duration",
     .value = "TIME",
     .help = "stop after this long, as 30s or 00:01:30; by default at Ctrl-C or the process's exit",
     TM_SETS(duration, struct options, record.duration)},
    {.name = "profile",
     .letter = 'p',
     .value = "LIST",
     .help = "also record wall, latency, live, waits, lock-holders, suspensions, event:NAME or a heap snapshot",
     TM_SETS(another, struct options, record.choice.profiles)},
    {.name = "rate",
     .value = "HZ",
     .help = "the kernel's samples for each second that a thread runs (199 or 99)",
     TM_SETS(count, struct options, record.rate)},
    {.name = "providers",
     .value = "SPEC",
     .help = "also turn these on: NAME[:KEYWORDS[:LEVEL[:KEY=VALUE]]],... (repeatable)",
     TM_SETS(another, struct options, record.choice.providers)},
    {.name = "max-size",
     .value = "SIZE",
     .help = "stop before the trace outgrows this, as 500M; by default before the disk is full",
     TM_SETS(size, struct options, record.max_size)},
    {.name = "buffersize",
     .value = "MB",
     .help = "what the process may hold of events that are not read yet (256)",
     TM_SETS(count, struct options, record.buffer_mb)},
    {.name = "socket",
     .value = "PATH",
     .help = "the runtime's diagnostics socket; by default it is found through /proc",
     TM_SETS(text, struct options, socket)},
    {0},
};

/* What is written besides the trace. */
struct conversion {
    const char *path; /* NULL for nothing */
    struct tm_output_options output;
    struct tm_sink *sink;
};

static bool check_usage(struct tm_call *call, const struct options *options, struct tm_error *error)
{
    bool has_command = call->has_dashes && call->operands.count > call->operands_before_dashes;
    if (has_command && (call->operands_before_dashes || options->socket))
        return tm_fail_usage(error, "record takes a running process or a command, and was given both");
    if (!call->operands.count && !options->socket)
        return tm_fail_usage(error, "name a process by its id, which `tracemill watch` lists, or a command after --");
    if (!has_command && call->operands.count > 1)
        return tm_fail_usage(error, "record takes one process id; to run a command, put -- before it");
    if (options->record.rate > TM_HIGHEST_SAMPLE_RATE)
        return tm_fail_usage(error, "--rate takes at most %d samples a second", TM_HIGHEST_SAMPLE_RATE);
    if (options->output && (strcmp(options->output, "-") == 0 || strcmp(options->output, "/dev/stdout") == 0))
        return tm_fail_usage(error, "-o needs a file, since record leaves standard output to the program");
    struct tm_recording_plan plan;
    if (!tm_plan_recording(call->pool, &options->record.choice, &plan, &call->notes, error))
        return false;
    if (plan.takes_snapshot && has_command && !options->record.duration)
        return tm_fail_usage(error, "a program has no heap yet at its start; say with --duration when to take the "
                                    "snapshot");
    return !options->output || tm_check_output_is_local(options->output, error);
}

/* `dotnet app.dll` is named after its assembly. */
static const char *program_name(struct tm_pool *pool, const struct tm_record_run *run)
{
    tm_strings words = run->target.pid ? tm_running_words(pool, run->target.pid) : run->command;
    const char *name = words.count ? tm_base_name(words.at[0]) : "trace";
    for (size_t i = 1; i < words.count && strcmp(name, "dotnet") == 0; i++)
        if (tm_ends_with(words.at[i], ".dll"))
            name = tm_base_name(words.at[i]);
    size_t size = strlen(name) - (tm_ends_with(name, ".dll") ? strlen(".dll") : 0);
    char *plain = tm_copy(pool, name, TM_MIN(size, (size_t)LONGEST_PROGRAM_NAME));
    for (char *at = plain; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == plain || !strchr(PLAIN_MARKS, *at)))
            *at = '_';
    return plain;
}

static const char *free_trace_name(struct tm_pool *pool, const char *start, time_t moment)
{
    char stamp[32];
    struct tm local = {0};
    localtime_r(&moment, &local);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", &local);
    const char *stem = tm_format(pool, "%s-%s", start, stamp);
    const char *path = tm_format(pool, "%s" TRACE_ENDING, stem);
    for (int number = 2; access(path, F_OK) == 0; number++)
        path = tm_format(pool, "%s-%d" TRACE_ENDING, stem, number);
    return path;
}

/* `folder` is empty or ends in a slash. */
static const char *new_trace_name(struct tm_pool *pool, const struct tm_record_run *run, const char *folder)
{
    return free_trace_name(pool, tm_format(pool, "%s%s", folder, program_name(pool, run)), time(NULL));
}

/* The format whose ending the path has, or NULL. `*stem` gets what is before that ending. */
static const struct tm_format *format_of(struct tm_pool *pool, const char *path, const char **stem)
{
    const struct tm_format *format = tm_format_of_path(pool, path);
    if (tm_packing_of(path) != TM_PACK_NONE)
        path = tm_copy(pool, path, (size_t)(strrchr(path, '.') - path));
    const char *const endings[] = {format->extension, format->also, ".pb", ".pprof"};
    for (size_t i = 0; i < TM_COUNT(endings); i++) {
        if (endings[i] && tm_ends_with(path, endings[i])) {
            *stem = tm_copy(pool, path, strlen(path) - strlen(endings[i]));
            return format;
        }
    }
    return NULL;
}

/* The first that -p names, or NULL. */
static const char *chosen_profile(struct tm_pool *pool, const struct options *options)
{
    tm_strings names = {0};
    TM_EACH(const char *const, list, &options->record.choice.profiles)
        tm_split(pool, *list, ',', &names);
    TM_EACH(const char *, name, &names)
        if (tm_profile_kind_named(*name))
            return *name;
    return NULL;
}

/* Both outputs are checked before the recording, so that a mistake costs none. */
static bool choose_outputs(struct tm_record_run *run, const struct options *options, struct conversion *conversion,
                           struct tm_error *error)
{
    struct tm_call *call = run->call;
    const char *given = options->output, *stem = NULL;
    struct stat status;
    if (!given)
        run->path = new_trace_name(call->pool, run, "");
    else if (stat(given, &status) == 0 && S_ISDIR(status.st_mode))
        run->path = new_trace_name(call->pool, run, tm_path_in(call->pool, given, ""));
    else if ((conversion->output.format = format_of(call->pool, given, &stem)))
        run->path = tm_format(call->pool, "%s" TRACE_ENDING, stem);
    else
        run->path = given;
    if (conversion->output.format) {
        if (stat(run->path, &status) == 0) /* the user did not name it, so it is not replaced */
            run->older_path = free_trace_name(call->pool, stem, status.st_mtime);
        conversion->path = given;
        struct tm_named_output named = {.path = given, .kind = TM_OUTPUT_PROFILE, .format = conversion->output.format};
        if (!(conversion->sink = tm_call_open_output(call, named, error)))
            return false;
    }
    return tm_call_check_trace_output(call, run->path, error);
}

static bool convert(const struct tm_record_run *run, const struct options *options, struct conversion *conversion,
                    struct tm_error *error)
{
    struct tm_call *call = run->call;
    struct tm_read_options read = {0};
    if (conversion->output.format->profile)
        conversion->output.profile.name = chosen_profile(call->pool, options);
    tm_add_symbol_variable(call, &read);
    tm_plan_output(call->pool, &conversion->output, &read);
    struct tm_trace *trace = tm_call_read(call, tm_copy_string(call->lasting, run->path), &read, error);
    struct tm_output output;
    return trace && tm_prepare_output(trace, &conversion->output, &output, error) &&
           tm_write_output(call->pool, conversion->output.format, &output, conversion->sink, &call->notes, error);
}

static const char *summary_command(struct tm_pool *pool, const char *path)
{
    struct tm_text command = {.pool = pool};
    tm_put(&command, "tracemill summary ");
    tm_put_shell_path(&command, path);
    return tm_text_string(&command);
}

/* A name that the user did not choose is said even without a terminal. */
static void tell_of_trace(const struct tm_record_run *run, const struct options *options)
{
    struct tm_call *call = run->call;
    tm_call_about(call, call->subject);
    if (!call->quiet && (isatty(STDERR_FILENO) || run->path != options->output))
        tm_print_diagnostic(NULL, NULL, tm_format(call->pool, "wrote %s (%s)", run->path, run->summary));
}

static bool write_outputs(struct tm_record_run *run, const struct options *options, struct conversion *conversion,
                          struct tm_error *error)
{
    struct tm_call *call = run->call;
    if (!tm_record(run, error))
        return false;
    tell_of_trace(run, options);
    if (conversion->path) {
        /* Signals are passed on to a command for as long as it runs. */
        if (!run->launch || tm_launch_has_ended(run->launch))
            tm_release_stop_signals(&run->signals);
        if (!convert(run, options, conversion, error))
            return false;
        tm_call_tell(call, tm_format(call->pool, "wrote %s", conversion->path));
    }
    tm_call_tell(call, tm_format(call->pool, "next: %s", summary_command(call->pool, run->path)));
    return true;
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    const struct options *options = parsed;
    if (!check_usage(call, options, error))
        return false;
    struct tm_record_run run = {.call = call, .options = &options->record};
    if (call->has_dashes && !call->operands_before_dashes && call->operands.count)
        run.command = call->operands;
    else if (!tm_call_find_target(call, options->socket, &run.target, error))
        return false;
    struct conversion conversion = {0};
    if (!choose_outputs(&run, options, &conversion, error))
        return false;
    bool is_written = write_outputs(&run, options, &conversion, error);
    tm_await_command(&run);
    return is_written;
}

const struct tm_command tm_record_command = {
    .name = "record",
    .operands = "PID | -- COMMAND...",
    .summary = "record a running .NET process, or a program from its start",
    .example = "tracemill record 1234 --duration 30s -o app.html",
    .fewest = 0,
    .most = SIZE_MAX,
    .launches = true,
    .attaches = true,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
