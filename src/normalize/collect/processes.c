/* processes.c: collects what is known of processes and threads. */
#include <stdlib.h>
#include <strings.h>

#include "event/clr.h"
#include "event/system.h"
#include "normalize/session/collector.h"
#include "symbols/names.h"

struct state {
    TM_VEC(bool) announced; /* by process: the system has told of it, so a start is a new one */
};

static struct tm_process *process_of(struct tm_session *session, uint32_t pid)
{
    return tm_summary_process(&session->summary, tm_process_table_process(&session->process_table, pid));
}

/* A Windows path with spaces may come without quotes. Gives the end of its `.exe`, or NULL if another drive comes
 * first. */
static const char *end_of_program(const char *path)
{
    if (!*path || *path == '/' || path[1] != ':')
        return NULL;
    for (const char *at = path + 2; *at && *at != ':'; at++)
        if (strncasecmp(at, ".exe", strlen(".exe")) == 0)
            return at + strlen(".exe");
    return NULL;
}

static const char *next_word(struct tm_pool *pool, const char **line)
{
    const char *start = *line + strspn(*line, " ");
    bool quoted = *start == '"';
    start += quoted;
    const char *end = strchrnul(start, quoted ? '"' : ' ');
    const char *program_end = quoted ? NULL : end_of_program(start);
    if (program_end && program_end > end)
        end = program_end;
    *line = *end ? end + 1 : end;
    return tm_copy(pool, start, (size_t)(end - start));
}

/* The program's name; for `dotnet App.dll`, the application's. */
static const char *name_from(struct tm_pool *pool, const char *command_line)
{
    const char *name = tm_module_name(pool, next_word(pool, &command_line));
    while (strcmp(name, "dotnet") == 0 && *command_line) {
        const char *word = next_word(pool, &command_line);
        if (tm_ends_with(word, ".dll"))
            return tm_module_name(pool, word);
    }
    return *name ? name : NULL;
}

static void set_command_line(struct tm_session *session, struct tm_process *process, struct tm_span utf16)
{
    if (utf16.size && !process->command_line)
        process->command_line = tm_from_utf16(session->pool, utf16);
}

static void take_process_info(struct tm_session *session, const struct tm_event *event)
{
    struct tm_process_info info;
    if (!tm_session_check(session, event, tm_process_info_parse(event, &info)))
        return;
    set_command_line(session, process_of(session, event->pid), info.command_line);
    if (info.system.size)
        session->summary.system = tm_format(session->pool, "%s %s", tm_from_utf16(session->pool, info.system),
                                            tm_from_utf16(session->pool, info.architecture));
}

/* The product's version is the folder of a shared runtime; the numbers in the event are those of a file. */
static const char *runtime_name(struct tm_pool *pool, const struct tm_runtime_info *info)
{
    const char *folder = strstr(tm_from_utf16(pool, info->path), "Microsoft.NETCore.App");
    if (folder && (folder = strpbrk(folder, "/\\")) && strtol(folder + 1, NULL, 10) > 0)
        return tm_format(pool, ".NET %.*s", (int)strcspn(folder + 1, "/\\"), folder + 1);
    return tm_format(pool, "%s %u.%u.%u.%u", info->core ? "CoreCLR" : ".NET Framework", info->version[0],
                     info->version[1], info->version[2], info->version[3]);
}

/* A trace of collect-linux or perf has the runtime's version only in the path of its library. */
static void take_mapping(struct tm_session *session, const struct tm_event *event)
{
    static const char runtime_folder[] = "/Microsoft.NETCore.App/";
    struct tm_mapping mapping;
    if (!tm_mapping_parse(event, &mapping))
        return;
    const char *path = tm_from_utf8(session->pool, mapping.path), *folder = strstr(path, runtime_folder);
    if (folder && tm_ends_with(path, "/libcoreclr.so"))
        process_of(session, event->pid)->runtime_major = (uint32_t)strtoul(folder + strlen(runtime_folder), NULL, 10);
}

static void take_runtime_info(struct tm_session *session, const struct tm_event *event)
{
    struct tm_runtime_info info;
    if (!tm_session_check(session, event, tm_runtime_info_parse(event, &info)))
        return;
    struct tm_process *process = process_of(session, event->pid);
    process->runtime = runtime_name(session->pool, &info);
    process->runtime_major = info.version[0];
    if (info.server_gc || !process->gc_mode)
        process->gc_mode = info.server_gc ? "server" : "workstation";
    set_command_line(session, process, info.command_line);
}

/* Linux gives a name, in which a slash is a character like any other, as in ksoftirqd/0. */
static const char *name_of_process(struct tm_session *session, const char *given)
{
    bool is_path = session->stream.header.traits.windows_images || *given == '/';
    return is_path || !strchr(given, '/') ? tm_module_name(session->pool, given) : given;
}

static void take_process(struct tm_session *session, struct state *state, const struct tm_event *event, bool starts)
{
    struct tm_process_event said;
    if (!tm_session_check(session, event, tm_process_event_parse(event, &said)))
        return;
    struct tm_process_id id = tm_process_table_process(&session->process_table, said.pid);
    if (starts && id.index < state->announced.count && state->announced.at[id.index])
        id = tm_process_table_start_process(&session->process_table, said.pid);
    TM_COVER(session->pool, &state->announced, id.index);
    state->announced.at[id.index] = true;
    struct tm_process *process = tm_summary_process(&session->summary, id);
    if (said.name.size)
        process->name = name_of_process(session, tm_from_utf8(session->pool, said.name));
    set_command_line(session, process, said.command_line);
}

static void take_thread(struct tm_session *session, const struct tm_event *event)
{
    struct tm_thread_event said;
    if (!tm_session_check(session, event, tm_thread_event_parse(event, &said)))
        return;
    bool starts = event->type->kind == TM_EVENT_THREAD_START;
    struct tm_thread_id thread = starts ? tm_process_table_start_thread(&session->process_table, said.pid, said.tid)
                                        : tm_process_table_thread(&session->process_table, said.pid, said.tid);
    if (said.name.size)
        tm_summary_thread(&session->summary, thread)->name = tm_from_utf16(session->pool, said.name);
}

static void take_adjustment(struct tm_session *session, const struct tm_event *event)
{
    struct tm_pool_adjustment said;
    if (!tm_session_covers(session, event->time) ||
        !tm_session_check(session, event, tm_pool_adjustment_parse(event, &said)))
        return;
    struct tm_pool_counts *pool = &process_of(session, event->pid)->pool;
    pool->starved += said.starved;
    pool->blocked += said.blocked;
    pool->most_threads = TM_MAX(pool->most_threads, said.threads);
}

static void take(struct tm_session *session, void *state, const struct tm_event *event)
{
    enum tm_event_kind kind = event->type->kind;
    if (kind == TM_EVENT_PROCESS_INFO)
        take_process_info(session, event);
    else if (kind == TM_EVENT_POOL_ADJUSTMENT)
        take_adjustment(session, event);
    else if (kind == TM_EVENT_RUNTIME_INFO)
        take_runtime_info(session, event);
    else if (kind == TM_EVENT_UNIVERSAL_MAPPING || kind == TM_EVENT_PERF_MAPPING)
        take_mapping(session, event);
    else if (kind == TM_EVENT_THREAD_START || kind == TM_EVENT_THREAD_LISTED || kind == TM_EVENT_THREAD_NAME)
        take_thread(session, event);
    else
        take_process(session, state, event, kind == TM_EVENT_UNIVERSAL_PROCESS_START || kind == TM_EVENT_PROCESS_START);
}

static void finish(struct tm_session *session, void *state)
{
    TM_EACH(struct tm_process, process, &session->summary.processes) {
        struct tm_process *real = tm_summary_process(&session->summary, process->same_as);
        if (real != process)
            real->cpu_time = tm_add(real->cpu_time, process->cpu_time);
        if (!process->name && process->command_line)
            process->name = name_from(session->pool, process->command_line);
    }
}

const struct tm_collector tm_process_collector = {
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_PROCESS_INFO, TM_EVENT_POOL_ADJUSTMENT, TM_EVENT_RUNTIME_INFO,
                      TM_EVENT_UNIVERSAL_MAPPING, TM_EVENT_UNIVERSAL_PROCESS_PRESENT, TM_EVENT_UNIVERSAL_PROCESS_START,
                      TM_EVENT_UNIVERSAL_PROCESS_END, TM_EVENT_PROCESS_START, TM_EVENT_PROCESS_LISTED,
                      TM_EVENT_THREAD_START, TM_EVENT_THREAD_LISTED, TM_EVENT_THREAD_NAME, TM_EVENT_PERF_MAPPING),
    .take = take,
    .finish = finish,
};
