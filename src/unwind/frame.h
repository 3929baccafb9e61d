/* frame.h: what is known of a thread in one frame of its stack, and the checked reader of the stack's copy. */
#pragma once

#include "base/cursor.h"

enum { TM_FRAME_REGISTERS = 32, TM_WORD = 8 };

struct tm_frame_state {
    uint64_t pc;
    uint64_t registers[TM_FRAME_REGISTERS]; /* by their numbers in DWARF */
    uint32_t known;                         /* a bit for each register */
    bool is_interrupted;                    /* `pc` is the next instruction, and not a return address. */
};

struct tm_stack_copy {
    uint64_t start; /* the address of the first byte */
    struct tm_span bytes;
    uint64_t word_below; /* a guess at what an unwind rule would read below the copy, or 0 */
};

static inline bool tm_frame_get(const struct tm_frame_state *frame, uint64_t number, uint64_t *value)
{
    if (number >= TM_FRAME_REGISTERS || !(frame->known >> number & 1))
        return false;
    *value = frame->registers[number];
    return true;
}

static inline void tm_frame_set(struct tm_frame_state *frame, unsigned number, uint64_t value)
{
    frame->registers[number] = value;
    frame->known |= 1U << number;
}

static inline bool tm_stack_has(const struct tm_stack_copy *stack, uint64_t address)
{
    return address >= stack->start && stack->bytes.size >= TM_WORD &&
           address - stack->start <= stack->bytes.size - TM_WORD;
}

/* The word at `address`, or 0 if that is outside the copy. */
static inline uint64_t tm_stack_word(const struct tm_stack_copy *stack, uint64_t address)
{
    return tm_stack_has(stack, address) ? tm_u64_at(stack->bytes, address - stack->start) : 0;
}
