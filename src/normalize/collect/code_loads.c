/* code_loads.c: collects the methods, modules and images that come and go, into the maps that name addresses. */
#include "event/clr.h"
#include "event/system.h"
#include "normalize/naming/aot.h"
#include "normalize/naming/code.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"
#include "symbols/mapped_file.h"
#include "symbols/names.h"

struct code_key {
    uint64_t start, process;
};

/* A method that the runtime has told of. Its record has more than a process symbol for it: its module and its token. */
struct recorded_method {
    struct code_key key;
    bool is_loaded;
};

struct state {
    struct tm_table recorded_methods;
    struct tm_table aot_programs; /* only their keys */
};

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    state->recorded_methods = tm_table_make(session->pool, sizeof(struct code_key), sizeof(struct recorded_method));
    state->aot_programs = tm_table_make(session->pool, sizeof(struct code_key), sizeof(struct code_key));
}

static const struct tm_code_record *keep(struct tm_session *session, const struct tm_event *event)
{
    struct tm_code_record *record = tm_alloc(session->pool, 1, sizeof *record + event->payload.size);
    record->size = (uint32_t)event->payload.size;
    record->kind = (uint8_t)event->type->kind;
    record->pointer_size = event->pointer_size;
    memcpy(record->payload, event->payload.data, event->payload.size);
    return record;
}

static void take_method(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    struct tm_method method;
    if (!tm_session_check(session, event, tm_method_parse_range(event, &method)))
        return;
    enum tm_event_kind kind = event->type->kind;
    struct tm_process_id process = tm_process_of(session, event);
    tm_code_map_add(&session->code.methods,
                    (struct tm_code_event){.start = method.start,
                                           .size = method.size,
                                           .time = event->time,
                                           .detail = keep(session, event),
                                           .process = process,
                                           .begins = kind == TM_EVENT_METHOD_LOAD || kind == TM_EVENT_METHOD_AT_START});
    if (kind != TM_EVENT_METHOD_LOAD && kind != TM_EVENT_METHOD_UNLOAD)
        return;
    tm_sites_code_changed(&session->sites, process, method.start, method.size);
    struct recorded_method *recorded =
        tm_table_put(&state->recorded_methods, &(struct code_key){.start = method.start, .process = process.index});
    recorded->is_loaded = kind == TM_EVENT_METHOD_LOAD;
}

/* Its module's id is its base. It is logged when it starts, and again when the recording ends. */
static void take_aot_program(struct tm_session *session, struct state *state, struct tm_process_id process,
                             const struct tm_module *module)
{
    struct tm_pool *pool = session->pool;
    struct code_key key = {.start = module->id,
                           .process = tm_summary_process(&session->summary, process)->same_as.index};
    if (tm_table_find(&state->aot_programs, &key))
        return;
    tm_table_index(&state->aot_programs, &key);
    TM_PUSH(pool, &session->code.aot_programs,
            (struct tm_aot_program){.process = process,
                                    .base = module->id,
                                    .path = tm_from_utf16(pool, module->native_path),
                                    .build_id = tm_lower_case(pool, tm_from_utf16(pool, module->build_id))});
}

static void take_module(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    struct tm_module module;
    if (!tm_session_check(session, event, tm_module_parse(event, &module)))
        return;
    if (!module.path.size && module.native_path.size)
        take_aot_program(session, state, tm_process_of(session, event), &module);
    else
        tm_code_map_add(&session->code.modules,
                        (struct tm_code_event){.start = module.id,
                                               .size = 1,
                                               .time = event->time,
                                               .detail = keep(session, event),
                                               .process = tm_process_of(session, event),
                                               .begins = event->type->kind == TM_EVENT_MODULE_LOAD});
}

static struct tm_process_id owner_of(struct tm_session *session, uint32_t pid)
{
    return pid == 0 || pid == TM_NO_ID ? TM_EVERY_PROCESS : tm_process_table_process(&session->process_table, pid);
}

static void take_mapping(struct tm_session *session, const struct tm_event *event)
{
    struct tm_mapping mapping;
    if (!tm_session_check(session, event, tm_mapping_parse(event, &mapping)) || mapping.end < mapping.start)
        return;
    bool is_of_perf = event->type->kind == TM_EVENT_PERF_MAPPING;
    bool is_ours = session->stream.header.traits.recorder == TM_RECORDER_TRACEMILL;
    /* In the recorder's files every event has the one process's id. */
    bool is_recorded_kernel = is_ours && mapping.start > INT64_MAX;
    struct tm_process_id process = is_recorded_kernel ? TM_EVERY_PROCESS : owner_of(session, event->pid);
    if (!is_of_perf)
        ((struct tm_mapping_owner *)tm_table_put(&session->code.mapping_owners, &mapping.id))->process = process;
    const char *path = tm_from_utf8(session->pool, mapping.path);
    /* The rundown names the methods of an assembly. What is left are stubs, which count towards their callers. */
    if (is_ours && tm_ends_with(path, ".dll"))
        return;
    struct tm_code_event range = {.start = mapping.start,
                                  .size = mapping.end - mapping.start,
                                  .time = event->time,
                                  .process = process,
                                  .begins = true};
    if (tm_is_jit_memory(path)) {
        tm_code_map_add(&session->code.jit_memory, range);
        return;
    }
    struct tm_image *image = TM_NEW(session->pool, struct tm_image);
    *image = (struct tm_image){.path = path,
                               .module = tm_module_name(session->pool, path),
                               .base = mapping.start,
                               .file_offset = mapping.file_offset,
                               .metadata = mapping.metadata,
                               .inode = mapping.inode,
                               .inode_generation = mapping.inode_generation,
                               .build_id = mapping.build_id.size ? tm_from_utf8(session->pool, mapping.build_id) : NULL,
                               .is_kernel = is_of_perf && process.index == TM_EVERY_PROCESS.index};
    if (image->is_kernel)
        image->module = tm_kernel_module_name(session->pool, path);
    range.detail = image;
    tm_code_map_add(&session->code.images, range);
    tm_sites_code_changed(&session->sites, process, mapping.start, mapping.end - mapping.start);
}

static void take_symbol(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    struct tm_process_symbol symbol;
    if (!tm_session_check(session, event, tm_process_symbol_parse(event, &symbol)) || symbol.end < symbol.start)
        return;
    const struct tm_mapping_owner *owner = tm_table_find(&session->code.mapping_owners, &symbol.mapping);
    struct tm_process_id process = owner ? owner->process : owner_of(session, event->pid);
    const struct recorded_method *recorded =
        tm_table_find(&state->recorded_methods, &(struct code_key){.start = symbol.start, .process = process.index});
    if (recorded && recorded->is_loaded) /* the recorder repeats its symbols whenever a mapping grows */
        return;
    /* TraceEvent counts the end address in. */
    tm_code_map_add(&session->code.methods, (struct tm_code_event){.start = symbol.start,
                                                                   .size = symbol.end - symbol.start + 1,
                                                                   .time = event->time,
                                                                   .detail = keep(session, event),
                                                                   .process = process,
                                                                   .begins = true});
    tm_sites_code_changed(&session->sites, process, symbol.start, symbol.end - symbol.start + 1);
}

static void take_image(struct tm_session *session, const struct tm_event *event)
{
    struct tm_image_event said;
    if (!tm_session_check(session, event, tm_image_event_parse(event, &said)))
        return;
    struct tm_process_id process = owner_of(session, said.pid);
    const char *path = tm_from_utf16(session->pool, said.path);
    bool begins = event->type->kind == TM_EVENT_IMAGE_LOAD;
    struct tm_image *image = TM_NEW(session->pool, struct tm_image);
    *image = (struct tm_image){.logged = event->time,
                               .timely = true,
                               .path = path,
                               .module = tm_module_name(session->pool, path),
                               .base = said.base};
    tm_code_map_add(&session->code.images,
                    (struct tm_code_event){.start = said.base,
                                           .size = said.size,
                                           .time = begins && said.listed ? INT64_MIN : event->time,
                                           .detail = image,
                                           .process = process,
                                           .begins = begins});
    if (!said.listed)
        tm_sites_code_changed(&session->sites, process, said.base, said.size);
}

static void take_pdb(struct tm_session *session, const struct tm_event *event)
{
    struct tm_image_pdb pdb;
    if (tm_session_check(session, event, tm_image_pdb_parse(event, &pdb)))
        tm_code_map_add(&session->code.pdbs, (struct tm_code_event){.start = pdb.base,
                                                                    .size = 1,
                                                                    .time = event->time,
                                                                    .detail = keep(session, event),
                                                                    .process = owner_of(session, pdb.pid),
                                                                    .begins = true});
}

static void take_il_map(struct tm_session *session, const struct tm_event *event)
{
    struct tm_il_map map;
    if (tm_session_check(session, event, tm_il_map_parse(event, &map)) && !map.cold)
        tm_code_map_add(&session->code.il_maps, (struct tm_code_event){.start = tm_il_map_key(map.method, map.version),
                                                                       .size = 1,
                                                                       .time = event->time,
                                                                       .detail = keep(session, event),
                                                                       .process = tm_process_of(session, event),
                                                                       .begins = true});
}

static void take_mapping_metadata(struct tm_session *session, const struct tm_event *event)
{
    struct tm_mapping_metadata metadata;
    if (tm_session_check(session, event, tm_mapping_metadata_parse(event, &metadata)))
        tm_code_map_add(&session->code.mapping_metadata, (struct tm_code_event){.start = metadata.id,
                                                                                .size = 1,
                                                                                .time = 0,
                                                                                .detail = keep(session, event),
                                                                                .process = TM_EVERY_PROCESS,
                                                                                .begins = true});
}

static void take(struct tm_session *session, void *state, const struct tm_event *event)
{
    switch (event->type->kind) {
    case TM_EVENT_MODULE_LOAD:
    case TM_EVENT_MODULE_END:
        take_module(session, state, event);
        break;
    case TM_EVENT_IMAGE_LOAD:
    case TM_EVENT_IMAGE_END:
        take_image(session, event);
        break;
    case TM_EVENT_IL_MAP:
        take_il_map(session, event);
        break;
    case TM_EVENT_UNIVERSAL_MAPPING_METADATA:
        take_mapping_metadata(session, event);
        break;
    case TM_EVENT_IMAGE_PDB:
        take_pdb(session, event);
        break;
    case TM_EVENT_UNIVERSAL_MAPPING:
    case TM_EVENT_PERF_MAPPING:
        take_mapping(session, event);
        break;
    case TM_EVENT_UNIVERSAL_SYMBOL:
    case TM_EVENT_PERF_SYMBOL:
        take_symbol(session, state, event);
        break;
    default:
        take_method(session, state, event);
    }
}

/* A rundown can be the whole file, and changes no code. With one process, whose id cannot change hands, it needs no
 * order. */
static enum tm_interest interest(struct tm_session *session, void *state, const struct tm_event_type *type)
{
    if (type->kind != TM_EVENT_METHOD_AT_START && type->kind != TM_EVENT_METHOD_AT_END &&
        !(type->kind == TM_EVENT_IL_MAP && session->options.needs & TM_NEED_LINES))
        return TM_IGNORE;
    return session->stream.header.version < 6 ? TM_AT_ONCE : TM_IN_ORDER;
}

const struct tm_collector tm_code_collector = {
    .needs = TM_NEED_TOTALS,
    .state_size = sizeof(struct state),
    .kinds =
        TM_KINDS(TM_EVENT_METHOD_LOAD, TM_EVENT_METHOD_UNLOAD, TM_EVENT_MODULE_LOAD, TM_EVENT_MODULE_END,
                 TM_EVENT_UNIVERSAL_MAPPING, TM_EVENT_UNIVERSAL_SYMBOL, TM_EVENT_IMAGE_LOAD, TM_EVENT_IMAGE_END,
                 TM_EVENT_IMAGE_PDB, TM_EVENT_UNIVERSAL_MAPPING_METADATA, TM_EVENT_PERF_MAPPING, TM_EVENT_PERF_SYMBOL),
    .interest = interest,
    .start = start,
    .take = take,
};
