/* walk.h: the state of the walk up one stack, and what all kinds of steps need of it. */
#pragma once

#include "unwind/address_space.h"

enum {
    TM_FRAME_RECORD_SIZE = 2 * TM_WORD, /* the caller's frame pointer, then the return address */
    TM_CALL_ALIGNMENT = 16,
    TM_SAVED_WORDS = 6, /* how many registers a function saves, at most */
};

struct tm_machine_registers {
    unsigned stack_pointer, frame_pointer; /* by their numbers in DWARF */
    unsigned pc_bit;                       /* in perf's mask */
    uint64_t register_mask;
    uint64_t address_mask; /* Pointer authentication signs a return address in its upper bits. */
};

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
const struct tm_machine_registers *tm_walk_machine(const struct tm_walk *walk);
uint64_t tm_walk_stack_pointer(const struct tm_walk *walk);
/* 0 if it is unknown. */
uint64_t tm_walk_frame_pointer(const struct tm_walk *walk);
/* The word in `slot`, without a signature in its upper bits. */
uint64_t tm_walk_return_address(const struct tm_walk *walk, uint64_t slot);
bool tm_follows_code(const struct tm_walk *walk, uint64_t return_address);
bool tm_follows_managed_code(const struct tm_walk *walk, uint64_t return_address);
/* Whether `address` is in the copy, is `lowest` or above, and has a return address in its second word. */
bool tm_is_frame_record(const struct tm_walk *walk, uint64_t address, uint64_t lowest);
/* Whether a frame record there would be on the stack, but past the end of the copy. */
bool tm_is_beyond_copy(const struct tm_walk *walk, uint64_t record);
/* For steps without tables, after which nothing is known of the caller's other registers. Gives TM_STEP_CALLER. */
enum tm_table_step tm_enter_caller(struct tm_walk *walk, uint64_t pc, uint64_t sp, uint64_t fp);
enum tm_table_step tm_follow_frame_pointer(struct tm_walk *walk);

/* On x86-64, the stack is aligned before a call, which leaves only every other slot for a return address. */
static inline uint64_t tm_first_return_slot(uint64_t sp)
{
    return sp % TM_CALL_ALIGNMENT ? sp : sp + TM_WORD;
}

static inline uint64_t tm_distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static inline uint64_t tm_walk_word(const struct tm_walk *walk, uint64_t slot)
{
    return tm_stack_word(&walk->stack, slot);
}
