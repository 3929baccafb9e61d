/* working_stack.h: the stack to which `cpu` charges a thread sample or a pause. */
#pragma once

#include "model/stack_tree.h"

/* Start with the first two fields. */
struct tm_stack_trimmer {
    struct tm_stack_tree *tree;
    bool names_are_whole; /* the trace lists every method, so a leaf without a name is a stub of the runtime */
    TM_VEC(struct tm_trimmed_frame) frames;
};

/* Without the runtime's GC poll, where the sampler stopped the thread, and with [native code] in place of a stub. */
struct tm_node_id tm_working_stack(struct tm_stack_trimmer *trimmer, struct tm_node_id stack);
/* The innermost frame of that stack, or the caller of its [native code]. */
uint32_t tm_working_function(struct tm_stack_trimmer *trimmer, struct tm_node_id stack);
/* Whether the thread stopped at a GC poll, other than in a function that only spins. */
bool tm_stopped_at_poll(struct tm_stack_trimmer *trimmer, struct tm_node_id stack);
/* [GC] under the stack that triggered the collection, or alone if that is not known. */
struct tm_node_id tm_pause_stack(struct tm_stack_trimmer *trimmer, struct tm_node_id trigger);
