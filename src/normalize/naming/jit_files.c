#include "normalize/naming/jit_files.h"

#include "symbols/jit_code.h"

#define SECOND INT64_C(1000000000)

enum {
    FIRST_METHODS = 64,
    CLOCK_SLACK_SECONDS = 5, /* File systems round their times. */
};

/* What the recording shows of one process. */
struct tm_jit_process {
    struct tm_session *session;
    struct tm_process_id id;
    uint32_t own_pid;     /* in the name of the jitdump that it mapped, which in a container is not perf's; or 0 */
    int64_t dump_mapped;  /* when it did so; 0 if before the recording, or never */
    int64_t first_mapped; /* the time of its first mapping: its start, or 0 if that was before the recording */
    bool has_mappings, has_jit_memory, was_searched;
    struct tm_jit_files files;
    tm_strings used_names, lacked_names; /* of the files that were looked for */
};

static struct tm_jit_process *note_mapping(struct tm_jit_process *processes, const struct tm_code_event *mapping)
{
    struct tm_jit_process *process = &processes[mapping->process.index];
    process->first_mapped = process->has_mappings ? TM_MIN(process->first_mapped, mapping->time) : mapping->time;
    process->has_mappings = true;
    return process;
}

static struct tm_jit_process *processes_of(struct tm_session *session)
{
    struct tm_code *code = &session->code;
    if (code->jit_processes)
        return code->jit_processes;
    struct tm_jit_process *processes = TM_ARRAY(session->pool, struct tm_jit_process, session->summary.processes.count);
    for (uint32_t i = 0; i < session->summary.processes.count; i++)
        processes[i] = (struct tm_jit_process){.session = session, .id = {i}};
    TM_EACH(const struct tm_code_event, mapping, &code->jit_memory.events)
        note_mapping(processes, mapping)->has_jit_memory = true;
    TM_EACH(const struct tm_code_event, mapping, &code->images.events) {
        struct tm_jit_process *process = note_mapping(processes, mapping);
        const struct tm_image *image = mapping->detail;
        process->has_jit_memory |= tm_is_injected_image(image);
        uint32_t pid = tm_pid_of_jitdump(image->path);
        if (pid && !process->own_pid) {
            process->own_pid = pid;
            process->dump_mapped = mapping->time;
        }
    }
    return code->jit_processes = processes;
}

static const struct tm_process *summary_of(const struct tm_jit_process *process)
{
    return tm_summary_process(&process->session->summary, process->id);
}

static bool is_jit_memory(const struct tm_jit_process *process, uint64_t address)
{
    struct tm_session *session = process->session;
    for (struct tm_process_id id = process->id; id.index; id = tm_summary_process(&session->summary, id)->forked_from) {
        const struct tm_code_event *image = tm_code_map_find(&session->code.images, id, address, INT64_MAX).event;
        if (tm_code_map_find(&session->code.jit_memory, id, address, INT64_MAX).event ||
            (image && tm_is_injected_image(image->detail)))
            return true;
    }
    return false;
}

/* A runtime may go on after the recording, in memory that the recording never saw, and node also lists what cannot be
 * executed. So only some of the code need lie in the process, and of .NET's compiled methods, half of the first. */
static bool lies_in_process(const struct tm_jit_process *process, const struct tm_jit_code *code)
{
    size_t methods = 0, methods_inside = 0;
    bool some_is_inside = false;
    TM_EACH(const struct tm_code_event, range, &code->ranges.events) {
        bool is_inside = is_jit_memory(process, range->start) && is_jit_memory(process, range->start + range->size - 1);
        some_is_inside |= is_inside;
        if (strstr(range->detail, ")[") && strstr(range->detail, "] ") && !tm_ends_with(range->detail, "[PreJIT]")) {
            methods++;
            methods_inside += is_inside;
        }
        if (methods == FIRST_METHODS)
            break;
    }
    return some_is_inside && 2 * methods_inside >= methods;
}

/* A runtime maps its jitdump as soon as it has begun it, which ties its clock to perf's where they differ. */
int64_t tm_jitdump_origin(const struct tm_trace_header *header, const struct tm_jit_code *code, int64_t mapped)
{
    if (!header->has_monotonic_clock && mapped > 0)
        return code->created - mapped;
    return TM_MAX(header->start_ticks, 0);
}

static int64_t origin_in(const struct tm_jit_process *process, const struct tm_jit_code *code)
{
    return tm_jitdump_origin(&process->session->stream.header, code, process->dump_mapped);
}

static const char *object_to_times(const struct tm_jit_process *process, const struct tm_candidate *candidate,
                                   const struct tm_jit_code *code)
{
    const struct tm_stream *stream = &process->session->stream;
    bool start_is_known = process->first_mapped > 0;
    if (start_is_known && stream->header.start_utc != TM_UNKNOWN &&
        candidate->modified < tm_add(stream->header.start_utc, process->first_mapped) / SECOND - CLOCK_SLACK_SECONDS)
        return "is of another process with that id: it was last written before this one started";
    if (!code->has_times || !stream->header.has_monotonic_clock)
        return NULL;
    int64_t created = code->created - origin_in(process, code);
    if (start_is_known && created < process->first_mapped)
        return "is of another process with that id: it was begun before this one started";
    if (process->own_pid && created > tm_add(process->dump_mapped, SECOND))
        return "is of another process with that id: it was begun after this one had opened its own";
    return NULL;
}

/* The jitdump of .NET 10.0.12 breaks off among its first stubs. */
static bool has_methods(const struct tm_jit_code *code)
{
    TM_EACH(const struct tm_code_event, range, &code->ranges.events)
        if (!tm_starts_with(range->detail, "stub "))
            return true;
    return false;
}

static const char *object(const void *context, struct tm_pool *pool, const struct tm_candidate *candidate)
{
    const struct tm_jit_process *process = context;
    const struct tm_jit_code *code = candidate->file->jit_code(candidate->file);
    if (!has_methods(code))
        return "lists no methods";
    if (process->has_mappings && !lies_in_process(process, code))
        return "is of another process with that id: its code is not in this one's memory";
    return object_to_times(process, candidate, code);
}

static const struct tm_found_symbols *find_file(struct tm_jit_process *process, struct tm_symbol_library *library,
                                                enum tm_symbol_kind kind, uint32_t pid)
{
    struct tm_symbol_request request = tm_jit_request(process->session->pool, kind, pid);
    request.may_lie_beside = process->session->stream.header.traits.recorder == TM_RECORDER_PERF;
    request.check = (struct tm_symbol_check){.object = object, .context = process, .subject = process->id.index};
    const struct tm_found_symbols *found = tm_library_find(library, &request);
    tm_strings *names = found->file ? &process->used_names : &process->lacked_names;
    TM_PUSH(process->session->pool, names, request.name);
    return found;
}

/* By the id that the process knew itself by, and else by perf's, under which the user may have saved the file. */
static const struct tm_found_symbols *find_by_ids(struct tm_jit_process *process, struct tm_symbol_library *library,
                                                  enum tm_symbol_kind kind)
{
    const struct tm_found_symbols *own = process->own_pid ? find_file(process, library, kind, process->own_pid) : NULL;
    if (own && own->file)
        return own;
    const struct tm_found_symbols *other = find_file(process, library, kind, summary_of(process)->pid);
    return own && !other->file && !other->was_refused ? own : other;
}

static const char *refusal_of(const struct tm_jit_files *files)
{
    if (files->map->file || files->dump->file)
        return NULL;
    if (files->map->was_refused)
        return files->map->why;
    return files->dump->was_refused ? files->dump->why : NULL;
}

const struct tm_jit_files *tm_jit_files_of(struct tm_session *session, struct tm_symbol_library *library,
                                           struct tm_process_id id)
{
    struct tm_jit_process *process = &processes_of(session)[id.index];
    struct tm_jit_files *files = &process->files;
    bool is_of_perf = session->stream.header.traits.recorder == TM_RECORDER_PERF;
    if (process->was_searched || (process->has_mappings && !process->has_jit_memory))
        return files;
    process->was_searched = true;
    files->dump = find_by_ids(process, library, TM_SYMBOLS_JITDUMP);
    files->map = find_by_ids(process, library, TM_SYMBOLS_PERF_MAP);
    if (files->dump->file)
        files->dump_origin = origin_in(process, files->dump->file->jit_code(files->dump->file));
    if (!is_of_perf && refusal_of(files))
        tm_warn(session->stream.notes, "%s; give --symbols the file of the process that was traced", refusal_of(files));
    return files;
}

static int64_t trace_time(const struct tm_jit_files *files, int64_t time)
{
    return time == INT64_MIN || time == INT64_MAX ? time : tm_add(time, -files->dump_origin);
}

struct tm_jit_hit tm_jit_find(struct tm_symbol_library *library, const struct tm_jit_files *files, uint64_t address,
                              int64_t time)
{
    struct tm_jit_hit found = {.from = INT64_MIN, .until = INT64_MAX};
    const struct tm_found_symbols *sources[] = {files->dump, files->map};
    for (size_t i = 0; i < TM_COUNT(sources) && !found.name; i++) {
        struct tm_symbol last;
        if (!sources[i] || !tm_library_look_up(library, sources[i], address, &last))
            continue;
        found.name = last.name;
        found.symbols = sources[i];
        struct tm_jit_code *code = sources[i]->file->jit_code(sources[i]->file);
        if (!code->has_times)
            continue;
        struct tm_code_hit hit =
            tm_code_map_find(&code->ranges, (struct tm_process_id){0}, address, tm_add(time, files->dump_origin));
        found.name = hit.event->detail;
        found.from = trace_time(files, hit.from);
        found.until = trace_time(files, hit.until);
    }
    return found;
}

static const char *advice_for(const struct tm_jit_process *process)
{
    struct tm_pool *pool = process->session->pool;
    const char *refusal = refusal_of(&process->files);
    uint32_t pid = summary_of(process)->pid;
    if (process->files.map->was_refused)
        return tm_format(pool, "%s; put the one that the recorded process wrote beside the recording", refusal);
    return tm_format(
        pool,
        "%s%sperf-%u.map was not found; put it beside the recording, or give --symbols its folder, such as /tmp. "
        ".NET writes it if started with DOTNET_PerfMapEnabled=3, and node with --perf-basic-prof",
        refusal ? refusal : "", refusal ? ", and " : "", pid);
}

const char *tm_jit_advice(struct tm_session *session, struct tm_symbol_library *library)
{
    const struct tm_jit_process *busiest = NULL;
    size_t count = 0;
    session->summary.used_maps = session->summary.lacked_maps = (tm_strings){0};
    for (struct tm_process_id id = {1}; id.index < session->summary.processes.count; id.index++) {
        const struct tm_jit_process *process = &processes_of(session)[id.index];
        const struct tm_jit_files *files = tm_jit_files_of(session, library, id);
        TM_EACH(const char *const, name, &process->used_names)
            TM_PUSH(session->pool, &session->summary.used_maps, *name);
        if (!files->map || files->map->file || files->dump->file || summary_of(process)->pid == TM_NO_ID)
            continue;
        if (!process->has_jit_memory && !refusal_of(files))
            continue;
        TM_EACH(const char *const, name, &process->lacked_names)
            TM_PUSH(session->pool, &session->summary.lacked_maps, *name);
        count++;
        if (!busiest || summary_of(process)->cpu_time > summary_of(busiest)->cpu_time)
            busiest = process;
    }
    if (count > 1)
        return tm_format(session->pool, "%zu processes lack a perf map; of the busiest, %s", count,
                         advice_for(busiest));
    return busiest ? advice_for(busiest) : NULL;
}
