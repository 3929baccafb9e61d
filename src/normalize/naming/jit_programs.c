#include "normalize/naming/jit_programs.h"

#include "normalize/naming/jit_files.h"
#include "symbols/names.h"

#define HOST_NAME "dotnet"

struct program {
    struct tm_pool *pool;
    struct tm_interner assemblies;
    const char *entry;
};

static void take_method(struct program *program, const char *symbol)
{
    struct tm_function_name method = tm_parse_perf_map_name(program->pool, symbol);
    if (!method.module)
        return;
    tm_intern_string(&program->assemblies, method.module);
    if (!program->entry && (strstr(symbol, "::Main(") || strstr(symbol, "::<Main>")))
        program->entry = method.module;
}

static void take_file(struct program *program, const struct tm_found_symbols *found)
{
    if (!found || !found->file)
        return;
    TM_EACH(const struct tm_code_event, range, &found->file->jit_code(found->file)->ranges.events)
        take_method(program, range->detail);
}

static bool is_hosted(const struct tm_process *process)
{
    return process->host_name || (process->name && strcmp(process->name, HOST_NAME) == 0);
}

/* Frames that come with their names do not tell their process, so they count only where there is no choice. */
static struct tm_process_id owner_of_named_frames(const struct tm_summary *summary)
{
    struct tm_process_id owner = {0};
    for (struct tm_process_id id = {1}; id.index < summary->processes.count; id.index++) {
        if (!is_hosted(tm_summary_process(summary, id)))
            continue;
        if (owner.index)
            return (struct tm_process_id){0};
        owner = id;
    }
    return owner;
}

static void keep(struct tm_session *session, struct tm_process_id id, const struct program *program)
{
    for (uint32_t i = 1; i < program->assemblies.keys.count; i++)
        TM_PUSH(session->pool, &session->code.jit_assemblies,
                (struct tm_jit_assembly){.process = id,
                                         .name = tm_copy_string(session->pool, tm_interned(&program->assemblies, i))});
    struct tm_process *process = tm_summary_process(&session->summary, id);
    if (program->entry && is_hosted(process)) {
        process->host_name = HOST_NAME;
        process->name = tm_copy_string(session->pool, program->entry);
    }
}

void tm_find_jit_programs(struct tm_session *session, struct tm_symbol_library *library)
{
    struct tm_process_id owner = owner_of_named_frames(&session->summary);
    for (struct tm_process_id id = {1}; id.index < session->summary.processes.count; id.index++) {
        const struct tm_jit_files *files = tm_jit_files_of(session, library, id);
        struct tm_pool *scratch = tm_pool_child(session->pool);
        struct program program = {.pool = scratch, .assemblies = tm_interner_make(scratch)};
        take_file(&program, files->map);
        take_file(&program, files->dump);
        for (size_t i = 0; id.index == owner.index && i < session->stream.named_frames.count; i++)
            if (session->stream.named_frames.at[i].symbol)
                take_method(&program, session->stream.named_frames.at[i].symbol);
        keep(session, id, &program);
        tm_pool_destroy(scratch);
    }
}
