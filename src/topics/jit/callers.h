/* callers.h: names the own method behind a compilation, a load or a static constructor. */
#pragma once

#include "profiles/trace.h"
#include "transform/rename.h"

/* Start with the first two fields, and with the trace's tree in the third. */
struct tm_caller_namer {
    struct tm_trace *trace;
    bool source_names;
    struct tm_renamer renamer;
};

/* The name of the stack's leaf, in the style that was asked for. */
const char *tm_name_of_leaf(struct tm_caller_namer *namer, struct tm_node_id stack);
/* The innermost own method on the stack, or NULL. */
const char *tm_own_caller(struct tm_caller_namer *namer, struct tm_node_id stack);
