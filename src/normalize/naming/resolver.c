#include "normalize/naming/resolver.h"

#include "event/system.h"
#include "normalize/naming/aot.h"
#include "normalize/naming/identity.h"
#include "normalize/naming/jit_files.h"
#include "symbols/kernel.h"
#include "symbols/mapped_file.h"
#include "symbols/signature.h"

/* What has been decoded or found for a method, module, image or process, by the address of its record. */
struct known {
    const void *record;
    const char *module, *build_id;
    const struct tm_found_symbols *symbols;
    struct tm_function_name function;
};

struct tm_resolver {
    struct tm_session *session;
    struct tm_pool *pool;
    struct tm_symbol_library *library;
    bool lines;
    struct tm_table known;
    struct tm_text text;
    struct tm_kernel_symbols kernel, kernel_modules; /* once they were looked for */
};

struct tm_resolver *tm_resolver_create(struct tm_session *session, struct tm_symbol_library *library, bool lines)
{
    struct tm_resolver resolver = {.session = session,
                                   .pool = session->pool,
                                   .library = library,
                                   .lines = lines,
                                   .text.pool = session->pool,
                                   .known = tm_table_make(session->pool, sizeof(void *), sizeof(struct known))};
    return tm_copy(session->pool, &resolver, sizeof resolver);
}

/* False, with a new row, the first time. */
static bool recall(struct tm_resolver *resolver, const void *record, struct known **row)
{
    uint32_t count = resolver->known.count;
    *row = tm_table_put(&resolver->known, &record);
    return count == resolver->known.count;
}

/* What the process's ancestors had there when they forked. */
static struct tm_code_hit look_up_inherited(const struct tm_summary *summary, struct tm_code_map *map,
                                            struct tm_address place)
{
    const struct tm_process *child = tm_summary_process(summary, place.process);
    for (; child->forked_from.index; child = tm_summary_process(summary, child->forked_from)) {
        struct tm_code_hit hit = tm_code_map_find(map, child->forked_from, place.address, child->forked_at);
        if (hit.event && hit.event->time <= child->forked_at)
            return hit;
    }
    return (struct tm_code_hit){0};
}

/* Looks in the process, in the code that all share, and in what it inherited. It narrows the time for which the answer
 * holds. */
static struct tm_code_hit look_up(const struct tm_resolver *resolver, struct tm_code_map *map, struct tm_address place,
                                  int64_t time, struct tm_resolved *out)
{
    const struct tm_process_id owners[] = {place.process, TM_EVERY_PROCESS};
    struct tm_code_hit hit = {0};
    for (size_t i = 0; i < TM_COUNT(owners) && !hit.event; i++) {
        hit = tm_code_map_find(map, owners[i], place.address, time);
        out->from = TM_MAX(out->from, hit.from);
        out->until = TM_MIN(out->until, hit.until);
    }
    if (hit.event && hit.event->time <= time)
        return hit;
    struct tm_code_hit inherited = look_up_inherited(&resolver->session->summary, map, place);
    return inherited.event ? inherited : hit;
}

static struct known module_of(struct tm_resolver *resolver, const struct tm_code_event *code,
                              const struct tm_method *method)
{
    /* A method ends no later than its module, so look just before. */
    struct tm_code_hit hit =
        tm_code_map_find(&resolver->session->code.modules, code->process, method->module, code->time - !code->begins);
    struct known *known;
    if (!hit.event)
        return (struct known){0};
    struct tm_event event = tm_code_record_event(hit.event->detail);
    struct tm_module module;
    if (!recall(resolver, hit.event->detail, &known) && tm_module_parse(&event, &module) && module.path.size) {
        struct tm_symbol_request request = tm_module_request(resolver->pool, &module);
        known->module = tm_module_name(resolver->pool, tm_from_utf16(resolver->pool, module.path));
        known->build_id = request.id;
        known->symbols = resolver->lines && request.name ? tm_library_find(resolver->library, &request) : NULL;
    }
    return *known;
}

static void take_line(struct tm_resolved *out, const struct tm_symbol *symbol)
{
    out->file = symbol->file;
    out->line = symbol->line;
}

/* Without a map, as for precompiled code, only the file is known. */
static void find_managed_line(struct tm_resolver *resolver, const struct tm_code_event *code,
                              const struct tm_method *method, uint64_t offset, struct tm_resolved *out)
{
    struct tm_code_hit hit = tm_code_map_find(&resolver->session->code.il_maps, code->process,
                                              tm_il_map_key(method->id, method->version), code->time);
    struct tm_event event = hit.event ? tm_code_record_event(hit.event->detail) : (struct tm_event){0};
    struct tm_il_map map;
    uint32_t il = 0;
    bool mapped = tm_il_map_parse(&event, &map) && tm_il_map_find(&map, offset, &il);
    struct tm_symbol symbol;
    if (!(method->flags & TM_METHOD_DYNAMIC) &&
        tm_library_look_up(resolver->library, out->symbols, (uint64_t)method->token << 32 | il, &symbol)) {
        symbol.line = mapped ? symbol.line : 0;
        take_line(out, &symbol);
    }
}

static struct tm_function_name method_name(struct tm_resolver *resolver, const struct tm_method *method)
{
    struct tm_text *text = &resolver->text;
    text->size = 0;
    if (method->type.size && !(method->flags & TM_METHOD_STUB)) {
        tm_put_utf16_name(text, method->type);
        tm_put_char(text, '.');
    }
    tm_put_utf16_name(text, method->name);
    const char *name = text->size ? tm_copy(resolver->pool, text->data, text->size) : NULL;
    text->size = 0;
    tm_put_utf16_name(text, method->signature);
    const char *arguments = strchr(tm_text_string(text), '(');
    return (struct tm_function_name){.name = name,
                                     .arguments = arguments ? tm_copy_string(resolver->pool, arguments) : ""};
}

/* The names of collect-linux keep the map's spelling of parameters, as they do in Microsoft's tools. */
static struct tm_function_name parse_jit_name(struct tm_resolver *resolver, const char *symbol)
{
    struct tm_function_name function = tm_parse_perf_map_name(resolver->pool, symbol);
    if (function.arguments && resolver->session->stream.header.traits.recorder == TM_RECORDER_PERF)
        function.arguments = tm_arguments_as_in_events(resolver->pool, function.arguments);
    return function;
}

static bool is_recorded_by_tracemill(const struct tm_resolver *resolver)
{
    return resolver->session->stream.header.traits.recorder == TM_RECORDER_TRACEMILL;
}

/* Our recorder's symbols are all native. Those of others may be spelled as in a perf map. */
static struct tm_function_name name_of_symbol(struct tm_resolver *resolver, const char *symbol)
{
    if (is_recorded_by_tracemill(resolver))
        return (struct tm_function_name){.name = symbol};
    return parse_jit_name(resolver, symbol);
}

static struct known decode_method(struct tm_resolver *resolver, const struct tm_code_event *code)
{
    const struct tm_code_record *record = code->detail;
    struct tm_event event = tm_code_record_event(record);
    event.type = &(struct tm_event_type){.kind = record->kind};
    struct known known = {0};
    struct tm_process_symbol symbol;
    struct tm_method method;
    if (record->kind == TM_EVENT_UNIVERSAL_SYMBOL || record->kind == TM_EVENT_PERF_SYMBOL) {
        if (tm_process_symbol_parse(&event, &symbol) && symbol.name.size)
            known.function = name_of_symbol(resolver, tm_from_utf8(resolver->pool, symbol.name));
    } else if (tm_method_parse(&event, &method)) {
        known = module_of(resolver, code, &method);
        known.function = method_name(resolver, &method);
        known.function.module = known.module;
    }
    known.record = record;
    return known;
}

static void resolve_method(struct tm_resolver *resolver, const struct tm_code_event *code, struct tm_address place,
                           struct tm_resolved *out)
{
    const struct known *known = tm_table_find(&resolver->known, &code->detail);
    if (!known) {
        struct known decoded = decode_method(resolver, code); /* which may move the rows */
        known = memcpy(tm_table_put(&resolver->known, &code->detail), &decoded, sizeof decoded);
    }
    out->function = known->function;
    out->is_named_by_trace = known->function.name != NULL;
    out->build_id = known->build_id;
    out->symbols = known->symbols;
    struct tm_event event = tm_code_record_event(code->detail);
    struct tm_method method;
    if (known->symbols && known->symbols->file && tm_method_parse(&event, &method))
        find_managed_line(resolver, code, &method,
                          place.address - code->start - (place.is_return && place.address > code->start), out);
    if (out->function.name)
        out->offset = place.address - code->start;
}

/* A file that was found without a build id has one, which may lead to its debug file. */
static const struct tm_found_symbols *symbols_of_image(struct tm_resolver *resolver, const struct tm_image *image,
                                                       const struct tm_symbol_request *request)
{
    const struct tm_found_symbols *found = tm_library_find(resolver->library, request);
    if (*request->id || !found->file || !*found->file->id || found->file->has_lines)
        return found;
    struct tm_symbol_request by_id = tm_elf_request(resolver->pool, image->path, found->file->id);
    const struct tm_found_symbols *better = tm_library_find(resolver->library, &by_id);
    return better->file ? better : found;
}

static void resolve_in_image(struct tm_resolver *resolver, const struct tm_code_event *code, struct tm_address place,
                             struct tm_resolved *out)
{
    const struct tm_image *image = code->detail;
    const struct tm_image_identity *identity = tm_image_identity(resolver->pool, &resolver->session->code, code);
    enum tm_symbol_kind kind = identity->request.kind;
    out->offset = place.address - image->base + image->file_offset;
    bool named_managed = out->function.name && out->function.arguments;
    bool adds_to_name = resolver->lines || kind == TM_SYMBOLS_ELF;
    if (identity->request.name && (!out->function.name || (adds_to_name && !named_managed))) {
        struct known *known;
        if (!recall(resolver, image, &known))
            known->symbols = symbols_of_image(resolver, image, &identity->request);
        struct tm_symbol_file *file = (out->symbols = known->symbols)->file;
        uint64_t address = file && file->address_of_offset && !identity->has_bias
                               ? file->address_of_offset(file, out->offset)
                               : out->offset + identity->bias;
        bool precompiled = tm_ends_with(identity->request.name, ".ni.pdb"); /* whose line numbers are IL offsets */
        /* The first look-up indexes all symbols, which is no use if they could only repeat the trace's name. */
        bool tells_more = !out->function.name || kind != TM_SYMBOLS_ELF || (file && file->has_lines);
        struct tm_symbol symbol = {0};
        if (tells_more && tm_library_look_up(resolver->library, out->symbols, address - place.is_return, &symbol) &&
            symbol.name && !out->function.name)
            out->function = precompiled                  ? tm_parse_ngen_name(resolver->pool, symbol.name)
                            : kind == TM_SYMBOLS_R2R_MAP ? tm_parse_r2r_name(resolver->pool, symbol.name)
                                                         : (struct tm_function_name){.name = symbol.name};
        out->inlined = symbol.inlined;
        if (resolver->lines && !precompiled)
            take_line(out, &symbol);
    }
    if (tm_is_injected_image(image)) {
        if (out->function.name && !out->function.arguments)
            out->function = parse_jit_name(resolver, out->function.name);
        return;
    }
    if (!out->function.module || !image->file_offset)
        out->function.module = image->module;
    if (*identity->request.id)
        out->build_id = identity->request.id;
}

static void resolve_in_aot_program(struct tm_resolver *resolver, const struct tm_aot_program *program,
                                   struct tm_address place, struct tm_resolved *out)
{
    out->offset = place.address - program->base;
    out->function.module = program->module;
    out->build_id = *program->build_id ? program->build_id : NULL;
    out->symbols = program->symbols;
    uint64_t address = out->offset - place.is_return;
    struct tm_symbol symbol;
    if (!program->names || !tm_library_look_up(resolver->library, program->symbols, address, &symbol) || !symbol.name)
        return;
    out->is_named_by_trace = false;
    out->function = tm_aot_function(program->names, address, symbol.name);
    if (!out->function.module)
        out->function.module = program->module;
    if (resolver->lines)
        take_line(out, &symbol);
}

static struct tm_recorded_kernel recorded_kernel(const struct tm_code *code)
{
    TM_EACH(const struct tm_code_event, event, &code->images.events) {
        const struct tm_image *image = event->detail;
        if (!image->is_kernel || !tm_starts_with(image->path, TM_PERF_KERNEL_PATH))
            continue;
        /* perf adds a symbol's name to the path, and gives its address as the offset. */
        const char *anchor = image->path + strlen(TM_PERF_KERNEL_PATH);
        return (struct tm_recorded_kernel){.build_id = image->build_id ? image->build_id : "",
                                           .anchor = *anchor ? anchor : "_text",
                                           .anchor_address = image->file_offset};
    }
    return (struct tm_recorded_kernel){.build_id = ""};
}

static void resolve_in_kernel(struct tm_resolver *resolver, const struct tm_image *image, struct tm_address place,
                              struct tm_resolved *out)
{
    out->offset = place.address - image->base;
    out->function.module = image->module;
    out->build_id = image->build_id;
    if (is_recorded_by_tracemill(resolver)) /* the trace has all the names that the kernel would tell */
        return;
    bool is_module = strcmp(image->module, TM_KERNEL_MODULE) != 0;
    struct tm_kernel_symbols *symbols = is_module ? &resolver->kernel_modules : &resolver->kernel;
    if (!symbols->found) {
        struct tm_recorded_kernel kernel = recorded_kernel(&resolver->session->code);
        *symbols = tm_find_kernel_symbols(resolver->pool, resolver->library, &kernel, is_module);
    }
    out->symbols = symbols->found;
    struct tm_symbol symbol;
    if (out->function.name || !tm_library_look_up(resolver->library, symbols->found,
                                                  place.address - place.is_return + symbols->bias, &symbol))
        return;
    if (strcmp(symbol.kernel_module ? symbol.kernel_module : TM_KERNEL_MODULE, image->module) != 0)
        return;
    out->function.name = symbol.name;
    out->inlined = symbol.inlined;
    if (resolver->lines)
        take_line(out, &symbol);
}

/* A process that was forked runs its parent's compiled code. */
static void resolve_by_jit_files(struct tm_resolver *resolver, struct tm_address place, int64_t time,
                                 struct tm_resolved *out)
{
    struct tm_session *session = resolver->session;
    struct tm_jit_hit hit = {0};
    for (struct tm_process_id id = place.process; id.index && !hit.name;) {
        const struct tm_jit_files *files = tm_jit_files_of(session, resolver->library, id);
        hit = tm_jit_find(resolver->library, files, place.address - place.is_return, time);
        if (id.index == place.process.index) {
            out->from = TM_MAX(out->from, hit.from);
            out->until = TM_MIN(out->until, hit.until);
        }
        time = tm_summary_process(&session->summary, id)->forked_at;
        id = tm_summary_process(&session->summary, id)->forked_from;
    }
    if (!hit.name)
        return;
    struct known *known;
    if (!recall(resolver, hit.name, &known))
        known->function = parse_jit_name(resolver, hit.name);
    const char *module = out->function.module;
    out->function = known->function;
    if (!out->function.module)
        out->function.module = module;
    out->build_id = NULL;
    out->symbols = hit.symbols;
}

static bool is_compiled_code(const char *path)
{
    return tm_is_jit_memory(path) || tm_starts_with(tm_base_name(path), "jitted-");
}

static void resolve_named_frame(struct tm_resolver *resolver, const struct tm_named_frame *frame,
                                struct tm_resolved *out)
{
    struct tm_pool *pool = resolver->pool;
    struct known *known;
    if (!recall(resolver, frame, &known)) {
        if (frame->symbol)
            known->function = parse_jit_name(resolver, frame->symbol);
        if (!known->function.module && frame->path && !is_compiled_code(frame->path))
            known->function.module =
                frame->is_kernel ? tm_kernel_module_name(pool, frame->path) : tm_module_name(pool, frame->path);
    }
    out->function = known->function;
    out->offset = frame->address;
    out->file = frame->file;
    out->line = frame->line;
    out->is_inlined = frame->is_inlined;
}

/* A native function may end with a call that never returns, so its return address lies beyond it. */
static struct tm_code_hit look_up_method(const struct tm_resolver *resolver, struct tm_address place, int64_t time,
                                         struct tm_resolved *out)
{
    struct tm_code_map *methods = &resolver->session->code.methods;
    if (place.is_return && is_recorded_by_tracemill(resolver)) {
        struct tm_address call = {.address = place.address - 1, .process = place.process};
        struct tm_code_hit hit = look_up(resolver, methods, call, time, out);
        if (hit.event && ((const struct tm_code_record *)hit.event->detail)->kind == TM_EVENT_PERF_SYMBOL)
            return hit;
    }
    return look_up(resolver, methods, place, time, out);
}

struct tm_resolved tm_resolve(struct tm_resolver *resolver, struct tm_address place, int64_t time)
{
    struct tm_code *code = &resolver->session->code;
    struct tm_resolved out = {.offset = place.address, .from = INT64_MIN, .until = INT64_MAX};
    const struct tm_named_frame *named = tm_stream_named_frame(&resolver->session->stream, place.address);
    if (named) {
        resolve_named_frame(resolver, named, &out);
        return out;
    }
    struct tm_code_hit in_method = look_up_method(resolver, place, time, &out),
                       in_image = look_up(resolver, &code->images, place, time, &out);
    if (in_image.event && in_image.event->begins && in_image.event->time > time &&
        ((const struct tm_image *)in_image.event->detail)->timely)
        in_image.event = NULL;
    if (in_method.event && in_image.event && in_method.stale != in_image.stale)
        (in_method.stale ? &in_method : &in_image)->event = NULL;
    if (in_method.event)
        resolve_method(resolver, in_method.event, place, &out);
    const struct tm_aot_program *program = tm_aot_program_at(resolver->session, place.process, place.address);
    const struct tm_image *image = in_image.event ? in_image.event->detail : NULL;
    if (program && (!image || (program->names && strcmp(image->module, program->module) == 0)))
        resolve_in_aot_program(resolver, program, place, &out);
    else if (image && image->is_kernel)
        resolve_in_kernel(resolver, image, place, &out);
    else if (image)
        resolve_in_image(resolver, in_image.event, place, &out);
    if (!out.function.name && !resolver->session->stream.header.traits.windows_images)
        resolve_by_jit_files(resolver, place, time, &out);
    return out;
}
