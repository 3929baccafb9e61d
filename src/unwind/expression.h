/* expression.h: evaluates the DWARF expressions of unwind tables, which libdw parses but leaves to its caller. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/frame.h"

struct tm_expression_input {
    const struct tm_frame_state *frame;
    const struct tm_stack_copy *stack;
    uint64_t cfa; /* the canonical frame address: the stack pointer before the call */
};

struct tm_expression_result {
    bool is_valid; /* False if it needs an unknown register, memory outside the copy, or a rare operation. */
    bool reads_below_copy;
    bool is_value; /* Otherwise `number` is the address of the value. */
    uint64_t number;
};

struct tm_expression_result tm_evaluate_expression(const Dwarf_Op *operations, size_t count,
                                                   const struct tm_expression_input *input);
