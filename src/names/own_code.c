#include "names/own_code.h"

#include <limits.h>

#include "base/text.h"
#include "names/frame_name.h"
#include "names/platform.h"

/* pprof does not show a comment that starts with `#`. */
#define LIBRARY_COMMENT "#tracemill library: "
#define OWN_COMMENT "#tracemill own module: "
#define HOST_COMMENT "#tracemill host: "
#define PREFIX_COMMENT "#tracemill own prefix: "

size_t tm_size_of_assembly(const char *module)
{
    return strlen(module) - (tm_ends_with(module, ".ni") ? strlen(".ni") : 0);
}

static bool has_name(const struct tm_interner *names, const char *name, size_t size)
{
    return size && tm_interner_find(names, name, size) != TM_ABSENT;
}

static bool has_module(const struct tm_interner *modules, const char *module)
{
    return has_name(modules, module, tm_size_of_assembly(module));
}

/* Whether the type's name is that of one of the modules, and then more. A module is named after its file. */
static bool has_namespace(const struct tm_interner *modules, const char *type)
{
    for (const char *dot = strchr(type, '.'); dot && dot - type <= NAME_MAX; dot = strchr(dot + 1, '.'))
        if (has_name(modules, type, (size_t)(dot - type)))
            return true;
    return false;
}

void tm_note_module(struct tm_stack_tree *tree, const char *module, bool is_own)
{
    bool is_own_by_name = !tm_is_platform_module(module) && !tm_is_core_module(module);
    if (is_own != is_own_by_name)
        tm_intern(is_own ? &tree->own.modules : &tree->own.libraries, module, tm_size_of_assembly(module));
}

void tm_note_native_program(struct tm_stack_tree *tree, const char *module)
{
    tm_intern_string(&tree->own.modules, module);
}

void tm_note_host(struct tm_stack_tree *tree, const char *module)
{
    tm_intern_string(&tree->own.hosts, module);
}

static bool is_of_host(const struct tm_stack_tree *tree, struct tm_frame frame)
{
    return has_module(&tree->own.hosts, tm_tree_text(tree, frame.module)) && !tm_frame_is_managed(tree, frame);
}

static void add_prefix(struct tm_stack_tree *tree, const char *prefix)
{
    uint32_t known = (uint32_t)tree->own.stored_prefixes.keys.count;
    uint32_t id = tm_intern_string(&tree->own.stored_prefixes, prefix);
    if (id >= known)
        TM_PUSH(tree->pool, &tree->own.prefixes, tm_interned(&tree->own.stored_prefixes, id));
}

static void add_names(struct tm_interner *to, const struct tm_interner *from)
{
    TM_EACH(const struct tm_span, name, &from->keys)
        tm_intern(to, name->data, name->size);
}

void tm_carry_own_code(struct tm_stack_tree *to, const struct tm_stack_tree *from)
{
    add_names(&to->own.libraries, &from->own.libraries);
    add_names(&to->own.hosts, &from->own.hosts);
    add_names(&to->own.modules, &from->own.modules);
    TM_EACH(const char *const, prefix, &from->own.prefixes)
        add_prefix(to, *prefix);
}

static bool has_prefix(const char *name, const tm_strings *prefixes)
{
    const char *bare = (const char *)tm_bare_name(name).data;
    TM_EACH(const char *const, prefix, prefixes)
        if (tm_starts_with(bare, *prefix) || tm_starts_with(name, *prefix))
            return true;
    return false;
}

bool tm_frame_has_prefix(const struct tm_stack_tree *tree, struct tm_frame frame, const tm_strings *prefixes)
{
    if (frame.kind == TM_FRAME_MARK || is_of_host(tree, frame))
        return false;
    return has_prefix(tm_tree_text(tree, frame.name), prefixes) ||
           has_prefix(tm_recorded_name(tree, frame), prefixes) ||
           has_prefix(tm_tree_text(tree, frame.module), prefixes);
}

bool tm_is_own_frame(const struct tm_stack_tree *tree, struct tm_frame frame)
{
    if (tree->own.prefixes.count)
        return tm_frame_has_prefix(tree, frame, &tree->own.prefixes);
    if (frame.kind == TM_FRAME_MARK || is_of_host(tree, frame))
        return false;
    const char *module = tm_tree_text(tree, frame.module);
    if (!tm_frame_is_managed(tree, frame))
        return frame.kind == TM_FRAME_CODE && has_module(&tree->own.modules, module) &&
               !tm_ends_with(tm_recorded_name(tree, frame), "!_start");
    const char *function = (const char *)tm_bare_name(tm_recorded_name(tree, frame)).data;
    if (has_module(&tree->own.modules, module))
        return !tm_is_generated_function(function);
    bool is_library =
        has_module(&tree->own.libraries, module) || tm_is_platform_module(module) || tm_is_core_module(module);
    return !is_library && !tm_is_platform_function(function);
}

struct tm_node_id tm_innermost_own_node(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    for (; stack.index; stack = tm_tree_node(tree, stack).parent) {
        struct tm_frame frame = tm_tree_leaf(tree, stack);
        if (frame.kind == TM_FRAME_CODE && tm_is_own_frame(tree, frame))
            break;
    }
    return stack;
}

bool tm_is_own_type(const struct tm_stack_tree *tree, const char *type)
{
    if (tree->own.prefixes.count)
        return has_prefix(type, &tree->own.prefixes);
    if (has_namespace(&tree->own.modules, type))
        return true;
    return !has_namespace(&tree->own.libraries, type) && !tm_is_platform_function(type);
}

tm_strings tm_own_code_comments(struct tm_pool *pool, const struct tm_stack_tree *tree, const tm_strings *modules)
{
    struct tm_interner distinct = tm_interner_make(pool);
    TM_EACH(const char *const, prefix, &tree->own.prefixes)
        tm_intern_string(&distinct, tm_format(pool, PREFIX_COMMENT "%s", tm_from_utf8(pool, tm_span_of(*prefix))));
    TM_EACH(const char *const, module, modules) {
        int size = (int)tm_size_of_assembly(*module);
        if (has_module(&tree->own.hosts, *module))
            tm_intern_string(&distinct, tm_format(pool, HOST_COMMENT "%.*s", size, *module));
        if (has_module(&tree->own.modules, *module))
            tm_intern_string(&distinct, tm_format(pool, OWN_COMMENT "%.*s", size, *module));
        else if (has_module(&tree->own.libraries, *module))
            tm_intern_string(&distinct, tm_format(pool, LIBRARY_COMMENT "%.*s", size, *module));
    }
    tm_strings comments = {0};
    for (uint32_t id = 1; id < distinct.keys.count; id++)
        TM_PUSH(pool, &comments, tm_interned(&distinct, id));
    TM_SORT(pool, &comments, tm_by_string, NULL);
    return comments;
}

bool tm_read_own_code_comment(struct tm_stack_tree *tree, const char *comment)
{
    if (tm_starts_with(comment, LIBRARY_COMMENT))
        tm_note_module(tree, comment + strlen(LIBRARY_COMMENT), false);
    else if (tm_starts_with(comment, OWN_COMMENT))
        tm_intern_string(&tree->own.modules, comment + strlen(OWN_COMMENT));
    else if (tm_starts_with(comment, HOST_COMMENT))
        tm_note_host(tree, comment + strlen(HOST_COMMENT));
    else if (tm_starts_with(comment, PREFIX_COMMENT))
        add_prefix(tree, comment + strlen(PREFIX_COMMENT));
    else
        return false;
    return true;
}
