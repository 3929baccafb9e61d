/* tables.h: the unwind tables of one ELF file, .eh_frame and .debug_frame. */
#pragma once

#include "symbols/elf_handle.h"
#include "unwind/frame.h"

struct tm_unwind_tables;

enum tm_table_step {
    TM_STEP_CALLER,      /* The frame is now the caller's. */
    TM_STEP_OUTERMOST,   /* The thread started here. */
    TM_STEP_BEYOND_COPY, /* The return address lies past the end of the copy. */
    TM_STEP_BELOW_COPY,  /* The rule reads a word below the stack pointer. */
    TM_STEP_UNKNOWN,     /* There is no rule, or it needs something that the sample lacks. */
};

/* NULL if the file has none. They live as long as `pool`, and `handle` must too, but its file is not read again. */
struct tm_unwind_tables *tm_unwind_tables_read(struct tm_pool *pool, const struct tm_elf_handle *handle);
/* Whether some of the code in that part of the file is the ELF file's own. A program that is one file has assemblies
 * appended. */
bool tm_unwind_tables_have_code(const struct tm_unwind_tables *tables, uint64_t file_offset, uint64_t size);
/* Whether the rule for the instruction finds the caller by the register with that number. */
bool tm_unwind_tables_use_register(struct tm_unwind_tables *tables, uint64_t file_offset, unsigned number);
/* Applies the rule for the instruction at `file_offset`. `frame` changes only if the result is TM_STEP_CALLER. */
enum tm_table_step tm_unwind_tables_step(struct tm_unwind_tables *tables, uint64_t file_offset,
                                         const struct tm_stack_copy *stack, struct tm_frame_state *frame);
