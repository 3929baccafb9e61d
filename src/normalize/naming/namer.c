#include "normalize/naming/namer.h"

#include <inttypes.h>

#include "names/frame_name.h"
#include "normalize/naming/resolver.h"

struct place {
    struct tm_address key;
    int64_t from, until; /* when `frame` holds */
    uint32_t frame;
    uint32_t first_inlined, inlined_count; /* in the namer's `inlined` */
};

/* A method has many places, and its name runs to hundreds of letters, so what they share is made once. */
struct named_method {
    struct method_key { /* texts are compared by their addresses */
        struct tm_function_name function;
        const char *build_id;
        const struct tm_found_symbols *symbols;
    } key;
    struct tm_frame frame; /* without an address, a file or a line */
    uint32_t frame_id;     /* once a place has had just that frame */
};

/* A frame of the stack that was named last. */
struct step {
    struct tm_address address;
    int64_t from, until;    /* when its place holds */
    struct tm_node_id node; /* the stack that ends with it */
};

struct tm_namer {
    const struct tm_result *result;
    struct tm_session *session;
    struct tm_stack_tree *tree;
    struct tm_naming naming;
    struct tm_resolver *resolver;
    struct tm_table places, methods;
    TM_VEC(struct step) steps;        /* root first */
    struct tm_node_id steps_root;     /* what they hang from */
    TM_VEC(struct tm_node_id) stacks; /* by site */
    tm_ids inlined;                   /* the frames inlined at each place, outermost first */
    struct tm_frames frames;
    struct tm_text text;
};

struct tm_namer *tm_namer_create(const struct tm_result *result, struct tm_stack_tree *tree, struct tm_naming naming,
                                 struct tm_symbol_library *library)
{
    struct tm_session *session = result->session;
    struct tm_namer *namer = TM_NEW(session->pool, struct tm_namer);
    *namer = (struct tm_namer){.result = result,
                               .session = session,
                               .tree = tree,
                               .naming = naming,
                               .resolver = tm_resolver_create(session, library, naming.lines),
                               .places = tm_table_make(session->pool, sizeof(struct tm_address), sizeof(struct place)),
                               .methods =
                                   tm_table_make(session->pool, sizeof(struct method_key), sizeof(struct named_method)),
                               .text.pool = session->pool};
    return namer;
}

const struct tm_result *tm_namer_result(const struct tm_namer *namer)
{
    return namer->result;
}

const struct tm_stack_tree *tm_namer_tree(const struct tm_namer *namer)
{
    return namer->tree;
}

static uint32_t spell_name(struct tm_namer *namer, struct tm_function_name function, uint64_t offset)
{
    struct tm_text *text = &namer->text;
    bool bare = function.name && function.arguments && namer->naming.style == TM_STYLE_SHORT,
         as_address = !function.name && namer->naming.addresses;
    text->size = 0;
    if (function.module && !bare) {
        tm_put(text, function.module);
        tm_put_char(text, as_address ? '+' : '!');
    }
    if (as_address)
        tm_putf(text, "0x%" PRIx64, offset);
    else
        tm_put(text, function.name ? function.name : "?");
    if (function.name && function.arguments && !bare)
        tm_put(text, function.arguments);
    return tm_tree_add_text(namer->tree, tm_without_addresses(namer->session->pool, tm_text_string(text)));
}

/* With forward slashes, or pprof cannot find it. */
static uint32_t spell_file(struct tm_namer *namer, const char *path)
{
    namer->text.size = 0;
    for (; path && *path; path++)
        tm_put_char(&namer->text, (char)(*path == '\\' ? '/' : *path));
    return tm_intern(&namer->tree->strings, namer->text.data, namer->text.size);
}

static void note_symbols(struct tm_namer *namer, struct tm_frame frame, const struct tm_found_symbols *found)
{
    struct tm_symbol_source *source =
        tm_table_put(&namer->tree->symbol_sources, (uint32_t[]){frame.module, frame.build_id});
    if (!source->where) {
        source->where = found->where;
        source->why = found->why;
    }
}

/* They share the module and address of `frame`, into which they were inlined. */
static void add_inlined(struct tm_namer *namer, struct place *place, struct tm_frame frame,
                        const struct tm_resolved *resolved)
{
    place->first_inlined = (uint32_t)namer->inlined.count;
    frame.inlined = true;
    frame.source = TM_NAMED_AS_NATIVE;
    if (frame.kind == TM_FRAME_UNNAMED)
        frame.kind = TM_FRAME_CODE;
    for (const struct tm_symbol *callee = resolved->inlined; callee; callee = callee->inlined) {
        struct tm_function_name function = {.module = resolved->function.module, .name = callee->name};
        frame.name = spell_name(namer, function, resolved->offset);
        frame.file = spell_file(namer, namer->naming.lines ? callee->file : NULL);
        frame.line = namer->naming.lines ? callee->line : 0;
        TM_PUSH(namer->session->pool, &namer->inlined, tm_tree_add_frame(namer->tree, frame));
        place->inlined_count++;
    }
}

/* Without an address, a file or a line. */
static struct tm_frame function_frame(struct tm_namer *namer, const struct tm_resolved *resolved)
{
    struct tm_frame frame = {.kind = resolved->function.name ? TM_FRAME_CODE : TM_FRAME_UNNAMED};
    if (resolved->function.name)
        frame.source = resolved->function.arguments ? TM_NAMED_AS_MANAGED : TM_NAMED_AS_NATIVE;
    frame.name = spell_name(namer, resolved->function, resolved->offset);
    frame.module = resolved->function.module ? tm_tree_add_text(namer->tree, resolved->function.module) : 0;
    frame.build_id = resolved->build_id ? tm_tree_add_text(namer->tree, resolved->build_id) : 0;
    if (resolved->symbols)
        note_symbols(namer, frame, resolved->symbols);
    return frame;
}

/* NULL for code that the trace does not name. It holds until the next call. */
static struct named_method *method_of(struct tm_namer *namer, const struct tm_resolved *resolved)
{
    if (!resolved->is_named_by_trace)
        return NULL;
    struct method_key key = {
        .function = resolved->function, .build_id = resolved->build_id, .symbols = resolved->symbols};
    struct named_method *method = tm_table_put(&namer->methods, &key);
    if (!method->frame.name)
        method->frame = function_frame(namer, resolved);
    return method;
}

static void resolve(struct tm_namer *namer, struct place *place, int64_t time)
{
    struct tm_resolved resolved = tm_resolve(namer->resolver, place->key, time);
    struct named_method *method = method_of(namer, &resolved);
    struct tm_frame frame = method ? method->frame : function_frame(namer, &resolved);
    frame.address = namer->naming.addresses ? resolved.offset : 0;
    frame.file = spell_file(namer, resolved.file);
    frame.line = resolved.line;
    frame.inlined = resolved.is_inlined;
    bool is_methods_own = method && !frame.address && !frame.file && !frame.line;
    if (is_methods_own && !method->frame_id)
        method->frame_id = tm_tree_add_frame(namer->tree, frame);
    *place = (struct place){.key = place->key,
                            .from = resolved.from,
                            .until = resolved.until,
                            .frame = is_methods_own ? method->frame_id : tm_tree_add_frame(namer->tree, frame)};
    add_inlined(namer, place, frame, &resolved);
}

/* Of the stack in the namer's `frames`, whose leaf has depth 0. */
static struct tm_address address_at(const struct tm_namer *namer, struct tm_site site, size_t depth)
{
    return (struct tm_address){.address = namer->frames.addresses.at[depth],
                               .process = tm_summary_process(&namer->session->summary, site.process)->same_as,
                               .is_return = depth > 0};
}

/* It holds until the next call. */
static const struct place *place_at(struct tm_namer *namer, uint32_t index, int64_t time)
{
    struct place *place = tm_table_row(&namer->places, index);
    if (time < place->from || time >= place->until)
        resolve(namer, place, time);
    return place;
}

static struct tm_node_id push_place(struct tm_namer *namer, struct tm_node_id stack, const struct place *place)
{
    stack = tm_tree_push(namer->tree, stack, place->frame);
    for (uint32_t i = 0; i < place->inlined_count; i++)
        stack = tm_tree_push(namer->tree, stack, namer->inlined.at[place->first_inlined + i]);
    return stack;
}

uint32_t tm_namer_leaf(struct tm_namer *namer, struct tm_site_id id)
{
    struct tm_site site = namer->session->sites.all.at[id.index];
    tm_stacks_frames(&namer->session->stream.stacks, site.stack, &namer->frames);
    if (!namer->frames.addresses.count)
        return 0;
    struct tm_address leaf = address_at(namer, site, 0);
    return place_at(namer, tm_table_index(&namer->places, &leaf), site.time)->frame;
}

/* Keeps the steps that the stack in `frames` starts with too. Stacks share long roots, which then need no lookups. */
static void keep_shared_steps(struct tm_namer *namer, struct tm_site site, struct tm_node_id root)
{
    size_t depth = namer->frames.addresses.count, shared = 0;
    size_t most = root.index == namer->steps_root.index ? TM_MIN(depth, namer->steps.count) : 0;
    for (; shared < most; shared++) {
        const struct step *step = &namer->steps.at[shared];
        struct tm_address address = address_at(namer, site, depth - 1 - shared);
        if (memcmp(&step->address, &address, sizeof address) != 0 || site.time < step->from || site.time >= step->until)
            break;
    }
    namer->steps.count = shared;
    namer->steps_root = root;
}

/* Adds the next frames to `stack` and to the steps. They go in a batch, since a lookup mostly waits for memory. */
static struct tm_node_id take_steps(struct tm_namer *namer, struct tm_site site, struct tm_node_id stack)
{
    size_t left = namer->frames.addresses.count - namer->steps.count;
    struct tm_address addresses[TM_TABLE_BATCH];
    struct tm_key_batch keys = {.first = addresses, .stride = sizeof *addresses, .count = TM_MIN(left, TM_TABLE_BATCH)};
    for (size_t i = 0; i < keys.count; i++)
        addresses[i] = address_at(namer, site, left - 1 - i);
    uint32_t indexes[TM_TABLE_BATCH];
    tm_table_index_batch(&namer->places, keys, indexes);
    for (size_t i = 0; i < keys.count; i++) {
        const struct place *place = place_at(namer, indexes[i], site.time);
        stack = push_place(namer, stack, place);
        TM_PUSH(namer->session->pool, &namer->steps,
                (struct step){.address = place->key, .from = place->from, .until = place->until, .node = stack});
    }
    return stack;
}

struct tm_node_id tm_namer_stack(struct tm_namer *namer, struct tm_site_id id)
{
    struct tm_session *session = namer->session;
    TM_COVER(session->pool, &namer->stacks, id.index);
    if (namer->stacks.at[id.index].index)
        return namer->stacks.at[id.index];
    struct tm_site site = session->sites.all.at[id.index];
    struct tm_node_id stack = {0};
    tm_stacks_frames(&session->stream.stacks, site.stack, &namer->frames);
    const tm_addresses *addresses = &namer->frames.addresses;
    if (!addresses->count || namer->frames.truncated)
        stack = tm_tree_push_named(namer->tree, stack, addresses->count ? TM_TRUNCATED_MARK : TM_NO_STACK_MARK);
    keep_shared_steps(namer, site, stack);
    if (namer->steps.count)
        stack = namer->steps.at[namer->steps.count - 1].node;
    while (namer->steps.count < addresses->count)
        stack = take_steps(namer, site, stack);
    return namer->stacks.at[id.index] = stack;
}
