/* watch.c: the command to print a running process's collections or events, and record it. */
#include "cli/follow.h"
#include "cli/recording.h"
#include "record/ports.h"
#include "record/process.h"
#include "record/recipes.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    const char *socket, *save;
    tm_strings providers, profiles;
    int64_t duration, stop_after_pause;
    size_t max_size;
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
     .help = "turn on what these need: profiles, gc, jit, suspensions or counters",
     TM_SETS(another, struct options, profiles)},
    {.name = "save",
     .value = "FILE",
     .help = "keep the trace, with its rundown; compressed if the name ends in .zst or .gz",
     TM_SETS(text, struct options, save)},
    {.name = "max-size",
     .value = "SIZE",
     .help = "stop before the saved trace outgrows this, as 500M",
     .with = TM_OPTION_NAMES("save"),
     TM_SETS(size, struct options, max_size)},
    {.name = "buffersize",
     .value = "MB",
     .help = "what may wait for a slow reader (256)",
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

static bool add_providers(struct tm_call *call, const char *spec, tm_providers *providers, struct tm_error *error)
{
    return tm_parse_providers(call->pool, spec, providers, &call->notes, error);
}

static bool choose_providers(struct tm_call *call, struct options *options, tm_providers *providers,
                             struct tm_error *error)
{
    tm_profile_requests requests = {0};
    if (!tm_parse_profile_requests(call->pool, &options->profiles, options->providers.count > 0, &requests, error))
        return false;
    TM_EACH(const struct tm_profile_request, request, &requests)
        if (!add_providers(call, request->providers, providers, error))
            return false;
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
    return !needs_collections || add_providers(call, tm_recipes[TM_RECIPE_GC].providers, providers, error);
}

static bool watch(struct tm_call *call, struct options *options, const struct tm_session_plan *plan,
                  struct tm_error *error)
{
    struct tm_relay_options recording = {.plan = *plan, .path = options->save, .size_limit = options->max_size};
    struct tm_follow_options follow = {.printing = &options->printing,
                                       .read = &options->read,
                                       .events = options->events ? &options->choice : NULL,
                                       .stop_after_pause = TM_MAX(options->stop_after_pause, 0)};
    if (!tm_follow_process(call, &follow, &recording, error))
        return false;
    if (options->save)
        tm_call_tell(call, tm_format(call->pool, "saved %s", options->save));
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
    struct tm_session_plan plan = {
        .buffer_mb = options->buffer_mb, .needs_rundown = options->choice.stacks, .duration = options->duration};
    if (!choose_providers(call, options, &plan.providers, error))
        return false;
    if (options->save && strcmp(options->save, "-") == 0)
        return tm_fail_usage(error, "--save needs a file, since the lines go to standard output");
    if (options->save && !tm_call_check_trace_output(call, options->save, error))
        return false;
    return tm_call_find_target(call, options->socket, &plan.target, error) && watch(call, options, &plan, error);
}

const struct tm_command tm_watch_command = {
    .name = "watch",
    .operands = "[PID]",
    .summary = "print a running process's collections or events, and record it",
    .example = "tracemill watch 1234 -p alloc --duration 30s --save a.nettrace.zst",
    .fewest = 0,
    .most = 1,
    .attaches = true,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
