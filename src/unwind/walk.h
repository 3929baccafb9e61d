/* walk.h: one step from a frame to its caller, by the best means that its code allows. */
#pragma once

#include "unwind/address_space.h"

struct tm_walk {
    enum tm_unwind_machine machine;
    struct tm_unwind_files *files;
    struct tm_address_space *space;
    struct tm_stack_copy stack;
    struct tm_frame_state frame;
    uint64_t first_frame_pointer;        /* that of the sample, or 0 */
    bool is_sp_inexact;                  /* On arm64, a frame record does not tell where its frame ends. */
    bool has_gap;                        /* A step may have passed over frames. */
    struct tm_unwind_file *missing_file; /* the first that was needed and not found, or NULL */
};

/* Sets the frame and the stack. False if the sample lacks the instruction pointer or the stack pointer. */
bool tm_walk_start(struct tm_walk *walk, const struct tm_unwind_sample *sample);
/* After TM_STEP_CALLER, the frame's `pc` is in code that the process has mapped. */
enum tm_table_step tm_walk_step(struct tm_walk *walk);
/* Enters the caller that the frame record names, which lies outside the copy. False, with no change, if the frame's
 * code keeps no such record, or if `return_address` follows no code. */
bool tm_walk_step_by_chain(struct tm_walk *walk, uint64_t return_address);
/* 0 if it is unknown. */
uint64_t tm_walk_frame_pointer(const struct tm_walk *walk);
