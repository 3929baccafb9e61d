/* namer.h: gives names to the stacks of a result, each distinct address once. */
#pragma once

#include "model/pass_options.h"
#include "normalize/result.h"
#include "symbols/library.h"

struct tm_namer;

struct tm_namer *tm_namer_create(const struct tm_result *result, struct tm_stack_tree *tree, struct tm_naming naming,
                                 struct tm_symbol_library *library);
/* The site's stack in the tree; never the empty one. */
struct tm_node_id tm_namer_stack(struct tm_namer *namer, struct tm_site_id site);
/* Only its innermost frame that is not inlined, which is far cheaper; 0 if it has none. */
uint32_t tm_namer_leaf(struct tm_namer *namer, struct tm_site_id site);
/* What it was made for. */
const struct tm_result *tm_namer_result(const struct tm_namer *namer);
const struct tm_stack_tree *tm_namer_tree(const struct tm_namer *namer);
/* Names the threads that have none after the outermost frames of their stacks. */
void tm_name_threads(struct tm_session *session, struct tm_namer *namer, const struct tm_stack_tree *tree);
