/* watch.c: the command to print a running process's collections or events, and record it. */
#include <signal.h>
#include <stdlib.h>

#include "cli/follow.h"
#include "event/async_profiler.h"
#include "event/catalog.h"
#include "normalize/pass.h"
#include "normalize/session/async_batches.h"
#include "profiles/event_recipe.h"
#include "record/async_flush.h"
#include "record/ipc.h"
#include "record/ports.h"
#include "record/process.h"
#include "record/recipes.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    const char *socket, *save;
    tm_strings providers, profiles;
    int64_t duration, stop_after_pause;
    uint32_t buffer_mb;
    bool events;
    struct tm_event_choice choice;
};

static const struct options defaults = {.buffer_mb = 256, .stop_after_pause = TM_UNKNOWN};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_gc_filter_table, struct options, read.gc_filter)},
    {.name = "socket",
     .value = "PATH",
     .help = "the runtime's diagnostics socket; by default it is found through /proc",
     TM_SETS(text, struct options, socket)},
    {.name = "duration",
     .value = "TIME",
     .help = "stop after this long, as 30s or 00:01:30; by default at Ctrl-C",
     TM_SETS(duration, struct options, duration)},
    {.name = "stop-after-pause",
     .value = "TIME",
     .help = "stop once a collection has paused longer than this, as 200ms",
     TM_SETS(length, struct options, stop_after_pause)},
    {.name = "events", .help = "print events in place of collections", TM_SETS(flag, struct options, events)},
    {.name = "providers",
     .value = "SPEC",
     .help = "turn these on: NAME[:KEYWORDS[:LEVEL[:KEY=VALUE]]],... (repeatable)",
     TM_SETS(another, struct options, providers)},
    {.name = "profile",
     .letter = 'p',
     .value = "LIST",
     .help = "turn on what these profiles need",
     TM_SETS(profiles, struct options, profiles)},
    {.name = "save",
     .value = "FILE",
     .help = "keep the trace, with its rundown; compressed if the name ends in .zst or .gz",
     TM_SETS(text, struct options, save)},
    {.name = "buffersize",
     .value = "MB",
     .help = "what the process may hold for a slow reader (256)",
     TM_SETS(count, struct options, buffer_mb)},
    {TM_INCLUDES(tm_event_choice_table, struct options, choice), .with = TM_OPTION_NAMES("events")},
    {.include = tm_memory_table},
    {0},
};

static bool list_processes(struct tm_call *call, struct options *options, struct tm_error *error)
{
    static const struct tm_report_column columns[] = {
        {"pid", "pid"}, {"name", "name"}, {"socket", NULL}, {"command_line", "command line"}};
    struct tm_printing printing;
    if (!tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    tm_diagnostic_ports ports = tm_find_ports(call->pool);
    tm_report_main(printing.report, "processes");
    TM_REPORT_TABLE(printing.report, "processes", NULL, columns);
    TM_EACH(const struct tm_diagnostic_port, port, &ports)
        TM_REPORT_ROW(printing.report, tm_int(tm_size(port->pid)),
                      tm_string(tm_running_line(call->pool, port->pid, "comm")), tm_string(port->path),
                      tm_string(tm_running_line(call->pool, port->pid, "cmdline")));
    tm_report_end(printing.report);
    if (!ports.count)
        tm_report_say(printing.report, "No .NET process with a diagnostics socket was found. For those of other "
                                       "users and of containers, run tracemill as root, or give --socket PATH.");
    return tm_call_end_report(call, &printing, error);
}

static const char *find_socket(struct tm_call *call, const char *word, struct tm_error *error)
{
    uint64_t pid = strtoull(word, NULL, 10);
    if (!pid || word[strspn(word, "0123456789")]) {
        tm_error_set(error, TM_ERROR_USAGE, TM_NO_OFFSET, "'%s' is no process id; `tracemill watch` lists them", word);
        return NULL;
    }
    return tm_find_port(call->pool, pid, error);
}

static bool add_providers(struct tm_call *call, const char *spec, tm_providers *providers, struct tm_error *error)
{
    return tm_parse_providers(call->pool, spec, providers, &call->notes, error);
}

static bool choose_providers(struct tm_call *call, struct options *options, tm_providers *providers,
                             struct tm_error *error)
{
    TM_EACH(const char *, name, &options->profiles) {
        const char *spec = tm_profile_providers(call->pool, tm_profile_kind_named(*name), *name);
        if (!spec && !options->providers.count)
            return tm_fail_usage(error, "it is not known what turns on '%s'; " TM_UNCLEAR_EVENT_ADVICE, *name);
        if (spec && !add_providers(call, spec, providers, error))
            return false;
    }
    /* These come second, so that the user's arguments for a provider replace a profile's. */
    TM_EACH(const char *, spec, &options->providers)
        if (!add_providers(call, *spec, providers, error))
            return false;
    if (options->events && !providers->count)
        return tm_fail_usage(error, "--events needs the providers to turn on: --providers SPEC");
    if (options->events && !options->choice.matches.count)
        TM_EACH(const struct tm_provider, provider, providers)
            TM_PUSH(call->lasting, &options->choice.matches, tm_format(call->pool, "%s/*", provider->name));
    bool needs_collections = !options->events || options->stop_after_pause != TM_UNKNOWN;
    return !needs_collections || add_providers(call, tm_recipe_providers("gc"), providers, error);
}

struct watching {
    struct tm_call *call;
    const struct options *options;
    struct tm_tracing tracing;
};

/* The async profiler logs a first batch as soon as any task takes a step. */
static bool has_async_batches(struct tm_session *session)
{
    TM_EACH(struct tm_event_type *, type, &tm_session_stream(session)->types)
        if (tm_is_async_batch(*type))
            return true;
    return false;
}

static bool stop(void *context)
{
    struct watching *watching = context;
    struct tm_session *session = watching->options->read.session.follower->session;
    if (watching->options->save && session && has_async_batches(session))
        tm_flush_async_profiler(watching->call->pool, &watching->tracing, TM_ASYNC_PROFILER_PROVIDER);
    struct tm_error gone;
    tm_stop_tracing(watching->call->pool, &watching->tracing,
                    &gone); /* if the process has exited, its stream ends too */
    return true;
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (!call->operands.count && !options->socket) {
        size_t listing_settings = options->printing.path ? 1 : 0;
        if (call->settings.count > listing_settings)
            return tm_fail_usage(error, "name the process to watch; `tracemill watch` alone lists them");
        return list_processes(call, options, error);
    }
    if (options->stop_after_pause == 0)
        return tm_fail_usage(error, "--stop-after-pause needs a time above 0, such as 200ms");
    tm_add_symbol_variable(call, &options->read);
    tm_providers providers = {0};
    if (!choose_providers(call, options, &providers, error))
        return false;
    if (options->save && strcmp(options->save, "-") == 0)
        return tm_fail_usage(error, "--save needs a file, since the lines go to standard output");
    tm_call_about(call, call->operands.count ? tm_format(call->lasting, "process %s", call->operands.at[0]) : NULL);
    const char *path = options->socket ? options->socket : find_socket(call, call->operands.at[0], error);
    struct watching watching = {.call = call, .options = options};
    struct tm_live live = {.context = &watching, .stop = stop};
    if (!path || (options->save &&
                  !(live.copy = tm_call_open_output(
                        call, (struct tm_named_output){.path = options->save, .kind = TM_OUTPUT_RECORDING}, error))))
        return false;
    if (!tm_start_tracing(call->pool, path, &providers, options->buffer_mb, options->save || options->choice.stacks,
                          &watching.tracing, error))
        return false;
    struct tm_error gone;
    tm_resume_runtime(call->pool, path, &gone); /* if the process has exited, its stream says so */
    signal(SIGPIPE, SIG_IGN);                   /* a reader that goes away must not cost the saved trace */
    live.fd = watching.tracing.stream;
    live.deadline = options->duration ? tm_monotonic_now() + options->duration : 0;
    struct tm_follow_options follow = {.printing = &options->printing,
                                       .read = &options->read,
                                       .events = options->events ? &options->choice : NULL,
                                       .stop_after_pause = TM_MAX(options->stop_after_pause, 0)};
    bool followed = tm_follow(call, &follow, &live, error);
    if (live.stopped && !live.has_input)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "sent no trace; it may wait at its start for the tool that DOTNET_DiagnosticPorts names. Start "
                       "that tool, or add ',nosuspend' to the variable");
    if (!live.stopped && followed)
        tm_warn(&call->notes, "the process has exited, so watching ends here");
    if (live.copy && tm_sink_size(live.copy) && !tm_sink_commit(live.copy, error))
        return false;
    if (live.copy && followed)
        tm_call_tell(call, tm_format(call->pool, "saved %s", options->save));
    return followed;
}

const struct tm_command tm_watch_command = {
    .name = "watch",
    .operands = "[PID]",
    .summary = "print a running process's collections or events, and record it",
    .example = "tracemill watch 1234 -p alloc --duration 30s --save a.nettrace.zst",
    .fewest = 0,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
