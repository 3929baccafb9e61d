/* own_code.h: which code is the user's own. Every report and every output asks here. */
#pragma once

#include "model/stack_tree.h"

/* The length of a module's name without the ending that a precompiled image has, as in Shop.ni. */
size_t tm_size_of_assembly(const char *module);
/* Records what a trace shows of a managed module. One that was never recorded is own unless .NET's name is on it. */
void tm_note_module(struct tm_stack_tree *tree, const char *module, bool is_own);
/* Records the executable of a program without .NET. Other native code is never own. */
void tm_note_native_program(struct tm_stack_tree *tree, const char *module);
/* Records an own assembly of a trace with native stacks. Native code of that name is .NET's apphost, and never own. */
void tm_note_host(struct tm_stack_tree *tree, const char *module);
/* Adds what is known of the code of `from` to `to`. */
void tm_carry_own_code(struct tm_stack_tree *to, const struct tm_stack_tree *from);

/* Whether the frame's name, as shown or as recorded, or its module starts with one of `prefixes`. */
bool tm_frame_has_prefix(const struct tm_stack_tree *tree, struct tm_frame frame, const tm_strings *prefixes);
/* The tree's prefixes decide if it has any, and otherwise the frame's module and name. */
bool tm_is_own_frame(const struct tm_stack_tree *tree, struct tm_frame frame);
/* The stack up to its innermost own frame; the empty one if it has none. */
struct tm_node_id tm_innermost_own_node(const struct tm_stack_tree *tree, struct tm_node_id stack);
/* A type has no module, so its namespace stands for one. */
bool tm_is_own_type(const struct tm_stack_tree *tree, const char *type);

/* The comments with which a pprof file keeps the tree's prefixes and what is known of `modules`, sorted. */
tm_strings tm_own_code_comments(struct tm_pool *pool, const struct tm_stack_tree *tree, const tm_strings *modules);
/* Takes over what such a comment says. False for any other comment. */
bool tm_read_own_code_comment(struct tm_stack_tree *tree, const char *comment);
