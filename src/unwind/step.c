#include "unwind/step.h"

#include "unwind/managed_step.h"
#include "unwind/scan.h"

static bool is_plausible_caller(const struct tm_walk *walk, const struct tm_frame_state *caller)
{
    uint64_t sp;
    if (!tm_frame_get(caller, tm_walk_machine(walk)->stack_pointer, &sp))
        return false;
    if (caller->is_interrupted) /* A signal's handler may have a stack of its own. */
        return tm_code_range_at(walk->space, caller->pc) != NULL;
    bool has_risen =
        sp > tm_walk_stack_pointer(walk) || (sp == tm_walk_stack_pointer(walk) && walk->frame.is_interrupted);
    return has_risen && tm_follows_code(walk, caller->pc);
}

/* Linkers write no rules for some of their stubs, such as those of the PLT. These change neither the stack nor the
 * registers that a caller relies on. */
static bool leave_native_stub(struct tm_walk *walk)
{
    uint64_t sp = tm_walk_stack_pointer(walk), pc = tm_walk_word(walk, sp);
    bool is_at_entry =
        walk->machine == TM_UNWIND_X86_64 && walk->frame.is_interrupted && sp == tm_first_return_slot(sp);
    if (!is_at_entry || !tm_follows_code(walk, pc))
        return false;
    walk->frame.pc = pc;
    walk->frame.is_interrupted = false;
    tm_frame_set(&walk->frame, tm_walk_machine(walk)->stack_pointer, sp + TM_WORD);
    return true;
}

/* OpenSSL's SHA-2 code moves the stack pointer as it goes, and keeps its first value just below it, where the kernel
 * does not copy. Its frame has that value too: the first word that points up the stack at a return address. */
static enum tm_table_step step_with_saved_stack_pointer(const struct tm_walk *walk, struct tm_unwind_tables *tables,
                                                        uint64_t file_offset, struct tm_frame_state *caller)
{
    struct tm_stack_copy stack = walk->stack;
    for (uint64_t slot = tm_walk_stack_pointer(walk); tm_stack_has(&stack, slot); slot += TM_WORD) {
        stack.word_below = tm_walk_word(walk, slot);
        bool is_return_slot = stack.word_below > slot && stack.word_below == tm_first_return_slot(stack.word_below);
        if (is_return_slot && tm_follows_code(walk, tm_walk_word(walk, stack.word_below)))
            return tm_unwind_tables_step(tables, file_offset, &stack, caller);
    }
    return TM_STEP_UNKNOWN;
}

static struct tm_unwind_tables *tables_of(const struct tm_walk *walk, const struct tm_code_range *range)
{
    return tm_unwind_file_tables(walk->files, range->file, walk->space->running);
}

static enum tm_table_step step_native(struct tm_walk *walk, const struct tm_code_range *range, uint64_t address)
{
    struct tm_unwind_tables *tables = tables_of(walk, range);
    if (!tables && strcmp(range->file->path, "[vdso]") == 0) /* The kernel builds it with frame pointers. */
        return tm_step_managed(walk, address);
    if (!tables) {
        walk->missing_file = walk->missing_file ? walk->missing_file : range->file;
        return tm_step_without_rule(walk);
    }
    struct tm_frame_state caller = walk->frame;
    uint64_t file_offset = address - range->start + range->file_offset;
    enum tm_table_step step = tm_unwind_tables_step(tables, file_offset, &walk->stack, &caller);
    if (step == TM_STEP_BELOW_COPY)
        step = step_with_saved_stack_pointer(walk, tables, file_offset, &caller);
    if (step == TM_STEP_OUTERMOST)
        return step;
    if (walk->is_sp_inexact)
        return tm_follow_frame_pointer(walk);
    if (step == TM_STEP_BEYOND_COPY)
        return step;
    if (step == TM_STEP_UNKNOWN && leave_native_stub(walk))
        return TM_STEP_CALLER;
    caller.pc &= tm_walk_machine(walk)->address_mask;
    if (step != TM_STEP_CALLER || !is_plausible_caller(walk, &caller))
        return tm_step_without_rule(walk);
    walk->frame = caller;
    return TM_STEP_CALLER;
}

/* A call may be the last instruction of its function. */
static uint64_t instruction_of(const struct tm_frame_state *frame)
{
    return frame->is_interrupted ? frame->pc : frame->pc - 1;
}

/* A program that is published as one file maps its assemblies from the end of its own ELF file. */
static const struct tm_code_range *range_at(const struct tm_walk *walk, uint64_t address)
{
    struct tm_code_range *range = tm_code_range_at(walk->space, address);
    const struct tm_unwind_tables *tables = range && !range->is_managed ? tables_of(walk, range) : NULL;
    if (tables && !tm_unwind_tables_have_code(tables, range->file_offset, range->end - range->start))
        range->is_managed = true;
    return range;
}

enum tm_table_step tm_walk_step(struct tm_walk *walk)
{
    uint64_t address = instruction_of(&walk->frame);
    const struct tm_code_range *range = range_at(walk, address);
    if (!range)
        return tm_step_without_rule(walk);
    if (!range->is_managed)
        return step_native(walk, range, address);
    enum tm_table_step step = tm_step_managed(walk, address);
    return step == TM_STEP_UNKNOWN ? tm_step_without_rule(walk) : step;
}

bool tm_walk_step_by_chain(struct tm_walk *walk, uint64_t return_address)
{
    const struct tm_machine_registers *machine = tm_walk_machine(walk);
    uint64_t address = instruction_of(&walk->frame);
    const struct tm_code_range *range = range_at(walk, address);
    return_address &= machine->address_mask;
    if (!range || !tm_follows_code(walk, return_address))
        return false;
    if (range->is_managed) {
        walk->has_gap |= tm_method_hides_caller(walk, address);
    } else if (walk->machine == TM_UNWIND_X86_64) {
        struct tm_unwind_tables *tables = tables_of(walk, range);
        uint64_t file_offset = address - range->start + range->file_offset;
        if (!tables || !tm_unwind_tables_use_register(tables, file_offset, machine->frame_pointer))
            return false;
    }
    walk->frame = (struct tm_frame_state){.pc = return_address};
    return true;
}
