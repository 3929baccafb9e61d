/* managed_step.h: from a managed method or a stub to its caller. Most keep a frame pointer; this knows the exceptions.
 */
#pragma once

#include "unwind/walk.h"

/* `address` is that of the frame's instruction. */
enum tm_table_step tm_step_managed(struct tm_walk *walk, uint64_t address);
/* Whether the frame's method is known to have a frame pointer that passes over its caller. */
bool tm_method_hides_caller(const struct tm_walk *walk, uint64_t address);
