#include "normalize/namer.h"

#include <inttypes.h>

#include "event/clr.h"
#include "event/system.h"
#include "symbols/names.h"

struct place {
    struct place_key {
        uint64_t address;
        uint32_t process, is_return;
    } key;
    int64_t from, until; /* when `frame` holds */
    uint32_t frame;
};

struct tm_namer {
    struct tm_session *session;
    struct tm_stack_tree *tree;
    struct tm_naming naming;
    struct tm_table places;
    tm_ids stacks; /* by site */
    struct tm_frames frames;
    struct tm_text text;
};

struct tm_namer *tm_namer_create(struct tm_session *session, struct tm_stack_tree *tree, struct tm_naming naming)
{
    struct tm_namer *namer = TM_NEW(session->pool, struct tm_namer);
    *namer = (struct tm_namer){session, tree, naming,
                               tm_table_make(session->pool, sizeof(struct place_key), sizeof(struct place)),
                               .text.pool = session->pool};
    return namer;
}

/* Looks in the process, then in the code that all share, and narrows the time for which the place's answer holds. */
static struct tm_code_hit look_up(struct tm_code_map *map, struct place *place, int64_t time)
{
    const uint32_t owners[] = {place->key.process, TM_EVERY_PROCESS};
    struct tm_code_hit hit = {0};
    for (size_t i = 0; i < TM_COUNT(owners) && !hit.event; i++) {
        hit = tm_code_map_find(map, owners[i], place->key.address, time);
        place->from = TM_MAX(place->from, hit.from);
        place->until = TM_MIN(place->until, hit.until);
    }
    return hit;
}

static const char *module_of(struct tm_namer *namer, const struct tm_code_event *code, const struct tm_method *method)
{
    struct tm_pool *pool = namer->session->pool;
    /* A method ends no later than its module, so look just before. */
    struct tm_code_hit hit =
        tm_code_map_find(&namer->session->code.modules, code->process, method->module, code->time - !code->begins);
    struct tm_event event = hit.event ? tm_code_record_event(hit.event->detail) : (struct tm_event){0};
    struct tm_module module;
    return tm_module_parse(&event, &module) && module.path.size ? tm_module_name(pool, tm_from_utf16(pool, module.path))
                                                                : NULL;
}

static struct tm_function_name function_of(struct tm_namer *namer, const struct tm_code_event *code)
{
    struct tm_pool *pool = namer->session->pool;
    const struct tm_code_record *record = code->detail;
    struct tm_event event = tm_code_record_event(record);
    struct tm_process_symbol symbol;
    if (record->kind == TM_EVENT_UNIVERSAL_SYMBOL)
        return tm_process_symbol_parse(&event, &symbol) && symbol.name.size
                   ? tm_parse_perf_map_name(pool, tm_from_utf8(pool, symbol.name))
                   : (struct tm_function_name){0};
    struct tm_method method;
    if (!tm_method_parse(&event, &method))
        return (struct tm_function_name){0};
    const char *name = tm_from_utf16(pool, method.name),
               *arguments = strchr(tm_from_utf16(pool, method.signature), '(');
    if (method.type.size && !(method.flags & TM_METHOD_STUB))
        name = tm_format(pool, "%s.%s", tm_from_utf16(pool, method.type), name);
    return (struct tm_function_name){module_of(namer, code, &method), *name ? name : NULL, arguments ? arguments : ""};
}

static struct tm_frame spell(struct tm_namer *namer, struct tm_function_name function, uint64_t offset)
{
    struct tm_text *text = &namer->text;
    bool bare = function.name && function.arguments && namer->naming.short_names,
         as_address = !function.name && namer->naming.addresses;
    text->size = 0;
    if (function.module && !bare)
        tm_putf(text, "%s%c", function.module, as_address ? '+' : '!');
    if (as_address)
        tm_putf(text, "0x%" PRIx64, offset);
    else
        tm_put(text, function.name ? function.name : "?");
    if (function.name && function.arguments && !bare)
        tm_put(text, function.arguments);
    struct tm_frame frame = {.address = namer->naming.addresses ? offset : 0,
                             .kind = function.name ? TM_FRAME_CODE : TM_FRAME_UNNAMED};
    frame.name = tm_intern(&namer->tree->strings, text->data, text->size);
    frame.module = function.module ? tm_tree_add_text(namer->tree, function.module) : 0;
    return frame;
}

static void resolve(struct tm_namer *namer, struct place *place, int64_t time)
{
    struct tm_code *code = &namer->session->code;
    place->from = INT64_MIN;
    place->until = INT64_MAX;
    struct tm_code_hit in_method = look_up(&code->methods, place, time), in_image = look_up(&code->images, place, time);
    if (in_image.event && in_image.event->begins && in_image.event->time > time &&
        ((const struct tm_image *)in_image.event->detail)->timely)
        in_image.event = NULL;
    if (in_method.event && in_image.event && in_method.stale != in_image.stale)
        (in_method.stale ? &in_method : &in_image)->event = NULL;
    const struct tm_image *image = in_image.event ? in_image.event->detail : NULL;
    struct tm_function_name function =
        in_method.event ? function_of(namer, in_method.event) : (struct tm_function_name){0};
    uint64_t offset = place->key.address - (image           ? image->base - image->file_offset
                                            : function.name ? in_method.event->start
                                                            : 0);
    if (image && (!function.module || !image->file_offset))
        function.module = image->module;
    struct tm_frame frame = spell(namer, function, offset);
    if (image)
        frame.build_id =
            tm_tree_add_text(namer->tree, tm_image_identity(namer->session->pool, code, in_image.event)->id);
    place->frame = tm_tree_add_frame(namer->tree, frame);
}

uint32_t tm_namer_stack(struct tm_namer *namer, uint32_t index)
{
    struct tm_session *session = namer->session;
    TM_COVER(session->pool, &namer->stacks, index);
    if (namer->stacks.at[index])
        return namer->stacks.at[index];
    struct tm_site site = session->sites.all.at[index];
    uint32_t process = session->summary.processes.at[site.process].same_as, stack = 0;
    tm_stacks_frames(&session->stream.stacks, site.stack, &namer->frames);
    const tm_addresses *addresses = &namer->frames.addresses;
    if (!addresses->count || namer->frames.truncated)
        stack = tm_tree_push_named(namer->tree, 0, addresses->count ? TM_TRUNCATED_MARK : TM_NO_STACK_MARK);
    for (size_t i = addresses->count; i--;) {
        struct place *place = tm_table_put(&namer->places, &(struct place_key){addresses->at[i], process, i > 0});
        if (site.time < place->from || site.time >= place->until)
            resolve(namer, place, site.time);
        stack = tm_tree_push(namer->tree, stack, place->frame);
    }
    return namer->stacks.at[index] = stack;
}
