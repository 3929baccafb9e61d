/* stack_tree.h: named call stacks as a prefix tree, so that a stack is one integer.
 * Equal content gets equal ids. Stack 0 is the empty one, and a parent's id is below its children's. */
#pragma once

#include "base/ids.h"
#include "base/table.h"

#define TM_TYPE_MARK "[type] "
#define TM_TRUNCATED_MARK "[truncated]"
#define TM_NO_STACK_MARK "[no stack]"
#define TM_NATIVE_MARK "[native code]"
#define TM_RUNNING_MARK "[running]"
#define TM_BLOCKED_MARK "[blocked]"
#define TM_GC_MARK "[GC]"
#define TM_RECORDER_MARK "[recorder]"
#define TM_UNSAMPLED_MARK "[unsampled]"
#define TM_CALL_MARK "[call] "
#define TM_HOST_MARK "[http] "

/* Whether the frame of this name is what a request waits for: a statement, a span or a host. */
static inline bool tm_is_callee_mark(const char *name)
{
    return strncmp(name, TM_CALL_MARK, strlen(TM_CALL_MARK)) == 0 ||
           strncmp(name, TM_HOST_MARK, strlen(TM_HOST_MARK)) == 0;
}

/* Whether the leaf of this name keeps its weight when other leaves give theirs to the own code that called them. */
static inline bool tm_is_charged_to_nobody(const char *leaf)
{
    return strcmp(leaf, TM_UNSAMPLED_MARK) == 0 || strcmp(leaf, TM_RECORDER_MARK) == 0;
}

/* A stack from a stored profile keeps this many frames, with the mark for those that it lost. */
enum { TM_MOST_IMPORTED_FRAMES = 16384 };

enum tm_frame_kind {
    TM_FRAME_CODE,
    TM_FRAME_UNNAMED,
    TM_FRAME_MARK, /* not code: a type, a process, a thread, [truncated] */
};

/* What kind of code a frame's name came from. A profile that was imported or merged does not say. */
enum tm_name_source { TM_NAMED_SOMEHOW, TM_NAMED_AS_MANAGED, TM_NAMED_AS_NATIVE };

/* Text is an id in the tree's strings; 0 is none. */
struct tm_frame {
    uint64_t address; /* relative to the module or method; 0 unless addresses were asked for */
    uint32_t name, module, build_id, file, line;
    uint32_t recorded; /* the full or short name, where `name` is a source name that differs from it */
    uint16_t kind;
    uint16_t source;  /* an enum tm_name_source */
    uint32_t inlined; /* into its caller */
};

typedef TM_VEC(struct tm_node_id) tm_node_ids;

struct tm_stack_node {
    struct tm_node_id parent;
    uint32_t frame;
};

/* Where the symbols of a module were found, or else why not. */
struct tm_symbol_source {
    uint32_t module, build_id;
    const char *where, *why;
};

/* What names/own_code.h decides by. The two sets have only the modules whose names alone would mislead. */
struct tm_own_code {
    struct tm_interner modules, libraries;
    struct tm_interner hosts; /* own assemblies, whose names the native executable that starts .NET may share */
    tm_strings prefixes;      /* from --own, now or when the profile was stored */
    struct tm_interner stored_prefixes; /* holds the text of the latter */
};

struct tm_stack_tree {
    struct tm_pool *pool;
    struct tm_own_code own;
    struct tm_interner strings;
    struct tm_table frames, symbol_sources;
    struct {
        struct tm_stack_node *at;
        size_t capacity;
        uint32_t count;
    } nodes;
    struct tm_table branches; /* finds the nodes that do not come right after their parents */
    /* By frame, what is slow to work out and wanted for each profile; 0 until it is known. */
    tm_ids source_frames; /* the same frame under its source name */
    tm_ids meanings;      /* see topics/functions/view.c */
};

struct tm_stack_tree *tm_tree_create(struct tm_pool *pool);
/* Finds or adds `frame` as a callee of `parent`. */
struct tm_node_id tm_tree_push(struct tm_stack_tree *tree, struct tm_node_id parent, uint32_t frame);
/* Replaces the content of `path`, which grows in the tree's pool, by the frames of `stack`, root first. */
void tm_tree_path(const struct tm_stack_tree *tree, struct tm_node_id stack, tm_ids *path);

static inline uint32_t tm_tree_add_text(struct tm_stack_tree *tree, const char *text)
{
    return tm_intern_string(&tree->strings, text);
}

static inline uint32_t tm_tree_add_frame(struct tm_stack_tree *tree, struct tm_frame frame)
{
    return tm_table_index(&tree->frames, &frame);
}

static inline const char *tm_tree_text(const struct tm_stack_tree *tree, uint32_t text)
{
    return tm_interned(&tree->strings, text);
}

static inline struct tm_frame tm_tree_frame(const struct tm_stack_tree *tree, uint32_t frame)
{
    return *(const struct tm_frame *)tm_table_row(&tree->frames, frame);
}

static inline struct tm_stack_node tm_tree_node(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    return tree->nodes.at[stack.index];
}

static inline struct tm_frame tm_tree_leaf(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    return tm_tree_frame(tree, tm_tree_node(tree, stack).frame);
}

static inline const char *tm_frame_name(const struct tm_stack_tree *tree, uint32_t frame)
{
    return tm_tree_text(tree, tm_tree_frame(tree, frame).name);
}

/* The full or short name, whatever style is shown. Whatever goes by the runtime's spelling needs this one. */
static inline const char *tm_recorded_name(const struct tm_stack_tree *tree, struct tm_frame frame)
{
    return tm_tree_text(tree, frame.recorded ? frame.recorded : frame.name);
}

/* Whether `text` is in the frame's name, as shown or as recorded. */
bool tm_frame_has_text(const struct tm_stack_tree *tree, struct tm_frame frame, const char *text);
