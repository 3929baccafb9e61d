/* step.h: one step from a frame to its caller, by the best means that its code allows. */
#pragma once

#include "unwind/walk.h"

/* After TM_STEP_CALLER, the frame's `pc` is in code that the process has mapped. */
enum tm_table_step tm_walk_step(struct tm_walk *walk);
/* Enters the caller that the frame record names, which lies outside the copy. False, with no change, if the frame's
 * code keeps no such record, or if `return_address` follows no code. */
bool tm_walk_step_by_chain(struct tm_walk *walk, uint64_t return_address);
