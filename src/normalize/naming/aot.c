#include "normalize/naming/aot.h"

#include <inttypes.h>

/* Code refers to the rest of its image by signed 32-bit offsets. */
#define LARGEST_IMAGE (UINT64_C(1) << 31)

/* Types that were made at run time have no symbol, so a file need not know every type of a gcdump. */
enum { LEAST_PERCENT_OF_TYPES = 90 };

/* Processes that run the same program share its names. */
struct shared_names {
    const struct tm_symbol_file *file; /* the key */
    struct tm_aot_names *names;
    bool is_made;
};

struct naming {
    struct tm_session *session;
    struct tm_symbol_library *library;
    struct tm_table shared_names;
    bool *runs_aot_program; /* by process */
};

const struct tm_aot_program *tm_aot_program_at(struct tm_session *session, struct tm_process_id process,
                                               uint64_t address)
{
    process = tm_summary_process(&session->summary, process)->same_as;
    const struct tm_code_event *image = tm_code_map_find(&session->code.aot_images, process, address, 0).event;
    return image ? image->detail : NULL;
}

/* The runtime may not end the path that it logs, which then goes on with garbage. */
static const char *without_trailing_garbage(struct tm_pool *pool, const char *path)
{
    const char *name = tm_base_name(path), *end = name;
    while (*end && (uint8_t)*end < 0x80)
        end++;
    return end > name ? tm_copy(pool, path, (size_t)(end - path)) : path;
}

static bool knows_types(struct tm_aot_names *names, const struct tm_heap_graph *graph)
{
    size_t all = 0, known = 0;
    TM_EACH(const struct tm_heap_type, type, &graph->types) {
        all += type->offset != 0;
        known += type->offset && tm_aot_type(names, type->offset);
    }
    return known * 100 >= all * LEAST_PERCENT_OF_TYPES;
}

static struct tm_aot_names *names_of(struct naming *naming, const struct tm_aot_program *program)
{
    struct shared_names *shared = tm_table_put(&naming->shared_names, &program->symbols->file);
    if (!shared->is_made)
        shared->names = tm_aot_names_create(naming->session->pool, program->symbols->file, program->module);
    shared->is_made = true;
    return shared->names;
}

static void find_symbols(struct naming *naming, struct tm_aot_program *program, const char *path)
{
    struct tm_session *session = naming->session;
    struct tm_pool *pool = session->pool;
    program->module = tm_module_name(pool, path);
    if (!*program->build_id && !program->graph)
        return;
    struct tm_symbol_request request = {.kind = TM_SYMBOLS_ELF,
                                        .name = tm_format(pool, "%s.dbg", tm_base_name(path)),
                                        .id = program->build_id,
                                        .other_name = tm_base_name(path),
                                        .any_name = strcmp(path, without_trailing_garbage(pool, path)) == 0,
                                        .recorded = {tm_format(pool, "%s.dbg", path), path}};
    program->symbols = tm_library_find(naming->library, &request);
    if (!program->symbols->file)
        return;
    program->names = names_of(naming, program);
    if (program->names && program->graph && !knows_types(program->names, program->graph)) {
        tm_warn(session->stream.notes, "%s does not match: it is of another build, whose types lie elsewhere",
                program->symbols->where);
        program->names = NULL;
    }
}

static const char *advice_for(struct tm_pool *pool, const struct tm_aot_program *program)
{
    if (!program->symbols)
        return tm_format(pool,
                         "%s is a Native AOT program, and the trace has no build id to match its symbols by; "
                         "record a Linux build of .NET 10 or later",
                         program->module);
    return tm_format(pool, "%s is a Native AOT program; give --symbols the %s.dbg%s that `dotnet publish` wrote",
                     program->module, program->module,
                     *program->build_id ? tm_format(pool, " (build id %s)", program->build_id) : "");
}

static const char *type_name(struct tm_pool *pool, const struct tm_aot_program *program, uint64_t offset)
{
    const char *name = program && program->names ? tm_aot_type(program->names, offset) : NULL;
    return name ? name : tm_format(pool, TM_UNNAMED_TYPE "%" PRIx64 ")", offset);
}

/* The types of a trace's snapshots are numbered as the tally's leaves are, and all snapshots share them. */
static void name_traced_types(const struct naming *naming)
{
    struct tm_session *session = naming->session;
    struct tm_tally *tally = &session->tally;
    const struct tm_heap_graph *graph = NULL;
    TM_EACH(const struct tm_snapshot, snapshot, &session->summary.snapshots)
        graph = snapshot->graph ? snapshot->graph : graph;
    for (uint32_t leaf = 1; leaf < tally->leaves.count; leaf++) {
        struct tm_process_id process;
        uint64_t id;
        if (!tm_tally_type_id_of(tally, leaf, &process, &id) || !id)
            continue;
        const char *logged = tally->leaves.at[leaf];
        if (strcmp(logged, TM_TYPE_MARK "NULL") != 0 &&
            !(strcmp(logged, TM_TYPE_MARK "?") == 0 && naming->runs_aot_program[process.index]))
            continue;
        const struct tm_aot_program *program = tm_aot_program_at(session, process, id);
        const char *name = type_name(session->pool, program, program ? id - program->base : id);
        tally->leaves.at[leaf] = tm_format(session->pool, TM_TYPE_MARK "%s", name);
        if (graph && leaf < graph->types.count)
            graph->types.at[leaf].name = name;
    }
}

static void name_dumped_types(struct tm_pool *pool, const struct tm_aot_program *program)
{
    TM_EACH(struct tm_heap_type, type, &program->graph->types)
        if (type->offset)
            type->name = type_name(pool, program, type->offset);
}

void tm_name_aot_programs(struct tm_session *session, struct tm_symbol_library *library)
{
    struct naming naming = {.session = session,
                            .library = library,
                            .shared_names = tm_table_make(session->pool, sizeof(void *), sizeof(struct shared_names)),
                            .runs_aot_program = TM_ARRAY(session->pool, bool, session->summary.processes.count)};
    TM_EACH(struct tm_aot_program, program, &session->code.aot_programs) {
        naming.runs_aot_program[program->process.index] = true;
        struct tm_process_id process = tm_summary_process(&session->summary, program->process)->same_as;
        tm_code_map_add(
            &session->code.aot_images,
            (struct tm_code_event){
                .start = program->base, .size = LARGEST_IMAGE, .detail = program, .process = process, .begins = true});
        const char *trimmed = without_trailing_garbage(session->pool, program->path);
        find_symbols(&naming, program, program->path);
        if (!program->names && strcmp(trimmed, program->path) != 0)
            find_symbols(&naming, program, trimmed);
        if (!program->names)
            session->summary.aot_advice = advice_for(session->pool, program);
        if (program->graph)
            name_dumped_types(session->pool, program);
    }
    name_traced_types(&naming);
}
