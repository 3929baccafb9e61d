#include "unwind/walk.h"

enum { LARGEST_STACK = 16 << 20, NOT_KEPT = 0xFF };

static const struct tm_machine_registers MACHINES[] = {
    [TM_UNWIND_X86_64] =
        {.stack_pointer = 7, .frame_pointer = 6, .pc_bit = 8, .register_mask = 0xFF01FF, .address_mask = UINT64_MAX},
    [TM_UNWIND_ARM64] = {.stack_pointer = 31,
                         .frame_pointer = 29,
                         .pc_bit = 32,
                         .register_mask = (UINT64_C(1) << 33) - 1,
                         .address_mask = (UINT64_C(1) << 48) - 1},
};

const struct tm_machine_registers *tm_walk_machine(const struct tm_walk *walk)
{
    return &MACHINES[walk->machine];
}

uint64_t tm_unwind_register_mask(enum tm_unwind_machine machine)
{
    return MACHINES[machine].register_mask;
}

static unsigned dwarf_number(enum tm_unwind_machine machine, unsigned bit)
{
    /* perf's order is ax, bx, cx, dx, si, di, bp, sp, then ip, the flags and six segments, then r8 to r15. */
    static const uint8_t X86_64_FIRST[] = {0, 3, 2, 1, 4, 5, 6, 7};
    enum { R8_BIT = 16, R15_BIT = 23, R8 = 8 };
    if (machine == TM_UNWIND_ARM64)
        return bit < TM_FRAME_REGISTERS ? bit : NOT_KEPT;
    if (bit < TM_COUNT(X86_64_FIRST))
        return X86_64_FIRST[bit];
    return bit >= R8_BIT && bit <= R15_BIT ? bit - R8_BIT + R8 : NOT_KEPT;
}

bool tm_walk_start(struct tm_walk *walk, const struct tm_unwind_sample *sample)
{
    const struct tm_machine_registers *machine = &MACHINES[walk->machine];
    struct tm_cursor in = tm_cursor_at(sample->registers, 0);
    walk->frame = (struct tm_frame_state){.is_interrupted = true};
    for (uint64_t left = sample->register_mask; left; left &= left - 1) {
        unsigned bit = (unsigned)__builtin_ctzll(left), number = dwarf_number(walk->machine, bit);
        uint64_t value = tm_read_u64(&in);
        if (bit == machine->pc_bit)
            walk->frame.pc = value;
        else if (number != NOT_KEPT)
            tm_frame_set(&walk->frame, number, value);
    }
    if (in.failed || !walk->frame.pc || !tm_frame_get(&walk->frame, machine->stack_pointer, &walk->stack.start))
        return false;
    walk->first_frame_pointer = tm_walk_frame_pointer(walk);
    /* No address in the copy, or just after it, may wrap around. */
    bool is_user_stack = walk->stack.start <= INT64_MAX;
    walk->stack.bytes = is_user_stack ? sample->stack : (struct tm_span){0};
    return true;
}

uint64_t tm_walk_stack_pointer(const struct tm_walk *walk)
{
    return walk->frame.registers[MACHINES[walk->machine].stack_pointer];
}

uint64_t tm_walk_frame_pointer(const struct tm_walk *walk)
{
    uint64_t value = 0;
    tm_frame_get(&walk->frame, MACHINES[walk->machine].frame_pointer, &value);
    return value;
}

uint64_t tm_walk_return_address(const struct tm_walk *walk, uint64_t slot)
{
    return tm_walk_word(walk, slot) & MACHINES[walk->machine].address_mask;
}

bool tm_follows_code(const struct tm_walk *walk, uint64_t return_address)
{
    return tm_code_range_at(walk->space, return_address - 1) != NULL;
}

bool tm_follows_managed_code(const struct tm_walk *walk, uint64_t return_address)
{
    const struct tm_code_range *range = tm_code_range_at(walk->space, return_address - 1);
    return range && range->is_managed;
}

enum tm_table_step tm_enter_caller(struct tm_walk *walk, uint64_t pc, uint64_t sp, uint64_t fp)
{
    const struct tm_machine_registers *machine = &MACHINES[walk->machine];
    walk->frame.pc = pc;
    walk->frame.known = 0;
    walk->frame.is_interrupted = false;
    tm_frame_set(&walk->frame, machine->stack_pointer, sp);
    tm_frame_set(&walk->frame, machine->frame_pointer, fp);
    return TM_STEP_CALLER;
}

bool tm_is_frame_record(const struct tm_walk *walk, uint64_t address, uint64_t lowest)
{
    return address >= lowest && address % TM_WORD == 0 && tm_stack_has(&walk->stack, address) &&
           tm_follows_code(walk, tm_walk_return_address(walk, address + TM_WORD));
}

bool tm_is_beyond_copy(const struct tm_walk *walk, uint64_t record)
{
    uint64_t sp = tm_walk_stack_pointer(walk);
    bool is_in_stack = record >= sp && record - sp < LARGEST_STACK;
    return is_in_stack && !tm_stack_has(&walk->stack, record + TM_WORD);
}

enum tm_table_step tm_follow_frame_pointer(struct tm_walk *walk)
{
    uint64_t record = tm_walk_frame_pointer(walk), sp = tm_walk_stack_pointer(walk);
    if (tm_is_frame_record(walk, record, sp)) {
        walk->is_sp_inexact = walk->machine == TM_UNWIND_ARM64;
        return tm_enter_caller(walk, tm_walk_return_address(walk, record + TM_WORD), record + TM_FRAME_RECORD_SIZE,
                               tm_walk_word(walk, record));
    }
    return tm_is_beyond_copy(walk, record) ? TM_STEP_BEYOND_COPY : TM_STEP_UNKNOWN;
}
