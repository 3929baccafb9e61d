#include "unwind/walk.h"

#include "unwind/managed_code.h"
#include "unwind/prologue.h"

enum {
    FRAME_RECORD_SIZE = 2 * TM_WORD, /* the caller's frame pointer, then the return address */
    CALL_ALIGNMENT = 16,
    LEAF_WORDS = 8,   /* how far above the stack pointer a leaf's return address is looked for */
    SAVED_WORDS = 6,  /* how many registers a native function saves, at most */
    CALL_REACH = 256, /* bytes between a call into native code and the address that the runtime notes for it */
    LARGEST_FRAMELESS_METHOD = 256, /* bytes; one with a loop, three calls or four blocks gets a frame */
    LARGEST_STACK = 16 << 20,
    ARM64_LINK_REGISTER = 30,
    NOT_KEPT = 0xFF,
};

struct machine {
    unsigned stack_pointer, frame_pointer; /* by their numbers in DWARF */
    unsigned pc_bit;                       /* in perf's mask */
    uint64_t register_mask;
    uint64_t address_mask; /* Pointer authentication signs a return address in its upper bits. */
};

static const struct machine MACHINES[] = {
    [TM_UNWIND_X86_64] =
        {.stack_pointer = 7, .frame_pointer = 6, .pc_bit = 8, .register_mask = 0xFF01FF, .address_mask = UINT64_MAX},
    [TM_UNWIND_ARM64] = {.stack_pointer = 31,
                         .frame_pointer = 29,
                         .pc_bit = 32,
                         .register_mask = (UINT64_C(1) << 33) - 1,
                         .address_mask = (UINT64_C(1) << 48) - 1},
};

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
    const struct machine *machine = &MACHINES[walk->machine];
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

static uint64_t stack_pointer(const struct tm_walk *walk)
{
    return walk->frame.registers[MACHINES[walk->machine].stack_pointer];
}

uint64_t tm_walk_frame_pointer(const struct tm_walk *walk)
{
    uint64_t value = 0;
    tm_frame_get(&walk->frame, MACHINES[walk->machine].frame_pointer, &value);
    return value;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static uint64_t word_at(const struct tm_walk *walk, uint64_t slot)
{
    return tm_stack_word(&walk->stack, slot);
}

static uint64_t return_address_at(const struct tm_walk *walk, uint64_t slot)
{
    return word_at(walk, slot) & MACHINES[walk->machine].address_mask;
}

static bool follows_code(const struct tm_walk *walk, uint64_t return_address)
{
    return tm_code_range_at(walk->space, return_address - 1) != NULL;
}

static bool follows_managed_code(const struct tm_walk *walk, uint64_t return_address)
{
    const struct tm_code_range *range = tm_code_range_at(walk->space, return_address - 1);
    return range && range->is_managed;
}

/* Without tables, nothing is known of the caller's other registers. */
static enum tm_table_step enter_caller(struct tm_walk *walk, uint64_t pc, uint64_t sp, uint64_t fp)
{
    const struct machine *machine = &MACHINES[walk->machine];
    walk->frame.pc = pc;
    walk->frame.known = 0;
    walk->frame.is_interrupted = false;
    tm_frame_set(&walk->frame, machine->stack_pointer, sp);
    tm_frame_set(&walk->frame, machine->frame_pointer, fp);
    return TM_STEP_CALLER;
}

static bool is_frame_record(const struct tm_walk *walk, uint64_t address, uint64_t lowest)
{
    return address >= lowest && address % TM_WORD == 0 && tm_stack_has(&walk->stack, address) &&
           follows_code(walk, return_address_at(walk, address + TM_WORD));
}

static bool is_beyond_copy(const struct tm_walk *walk, uint64_t record)
{
    uint64_t sp = stack_pointer(walk);
    bool is_in_stack = record >= sp && record - sp < LARGEST_STACK;
    return is_in_stack && !tm_stack_has(&walk->stack, record + TM_WORD);
}

static enum tm_table_step follow_frame_pointer(struct tm_walk *walk)
{
    uint64_t record = tm_walk_frame_pointer(walk), sp = stack_pointer(walk);
    if (is_frame_record(walk, record, sp)) {
        walk->is_sp_inexact = walk->machine == TM_UNWIND_ARM64;
        return enter_caller(walk, return_address_at(walk, record + TM_WORD), record + FRAME_RECORD_SIZE,
                            word_at(walk, record));
    }
    return is_beyond_copy(walk, record) ? TM_STEP_BEYOND_COPY : TM_STEP_UNKNOWN;
}

/* ---- Managed code ---- */

static struct tm_method_start *method_at(const struct tm_walk *walk, uint64_t address)
{
    return tm_managed_method_at(walk->space, walk->files, address);
}

static struct tm_span first_bytes_of(const struct tm_method_start *method)
{
    return (struct tm_span){method->first_bytes, sizeof method->first_bytes};
}

/* On x86-64, the stack is aligned before a call, which leaves only every other slot for a return address. */
static uint64_t first_return_slot(uint64_t sp)
{
    return sp % CALL_ALIGNMENT ? sp : sp + TM_WORD;
}

/* Where methods are known, other code is a stub. That for calls through an interface saves one register. */
static bool is_stub_called_from(const struct tm_walk *walk, uint64_t return_address)
{
    const struct tm_code_range *range = tm_code_range_at(walk->space, walk->frame.pc);
    if (!range || range->file || method_at(walk, walk->frame.pc))
        return false;
    return follows_managed_code(walk, return_address) && method_at(walk, return_address - 1);
}

/* For an interrupted method whose code is unknown. One that has set up its frame has an aligned stack, and the slots
 * of its locals may hold the return addresses of earlier calls, so those are not believed. */
static uint64_t infer_return_slot(const struct tm_walk *walk)
{
    uint64_t sp = stack_pointer(walk), fp = tm_walk_frame_pointer(walk), slot = first_return_slot(sp);
    if (slot != sp) {
        bool has_just_pushed_fp = word_at(walk, sp) == fp && follows_code(walk, word_at(walk, slot));
        return has_just_pushed_fp || (slot < fp && is_stub_called_from(walk, word_at(walk, slot))) ? slot : 0;
    }
    if (follows_code(walk, word_at(walk, sp)))
        return sp;
    for (; slot < sp + (uint64_t)LEAF_WORDS * TM_WORD && slot < fp; slot += CALL_ALIGNMENT)
        if (follows_managed_code(walk, word_at(walk, slot)))
            return slot;
    return 0;
}

static bool may_lack_frame(const struct tm_method_start *method)
{
    return method->tier == TM_TIER_OPTIMIZED && method->size <= LARGEST_FRAMELESS_METHOD &&
           !method->was_seen_with_frame;
}

static bool is_inside_method(const struct tm_walk *walk, uint64_t address)
{
    if (!follows_managed_code(walk, address))
        return false;
    const struct tm_method_start *method = method_at(walk, address);
    return method ? address > method->start : tm_code_range_at(walk->space, address - 1)->file != NULL;
}

/* For a small optimized method with an aligned stack, whose bytes are unknown. If it has no frame, a return address
 * lies between the stack pointer and the frame record. If it has one, the compiler has left it few unused slots. */
static uint64_t infer_slot_in_body(const struct tm_walk *walk, uint64_t address)
{
    uint64_t sp = stack_pointer(walk), fp = tm_walk_frame_pointer(walk), slot = first_return_slot(sp);
    /* Only a native caller can have left something else in rbp. */
    bool is_callback = !is_frame_record(walk, fp, sp) && !is_beyond_copy(walk, fp);
    uint64_t end = sp + (uint64_t)LEAF_WORDS * TM_WORD;
    for (; slot < end && (is_callback || slot < fp); slot += CALL_ALIGNMENT)
        if (is_callback ? follows_code(walk, word_at(walk, slot)) : is_inside_method(walk, word_at(walk, slot)))
            return slot;
    /* Only a method's own record can lie right at the stack pointer. */
    struct tm_method_start *method = method_at(walk, address);
    if (method && fp == sp)
        method->was_seen_with_frame = true;
    return 0;
}

/* Where the return address is if rbp is still, or again, the caller's; else 0. */
static uint64_t frameless_return_slot(const struct tm_walk *walk, uint64_t address)
{
    uint64_t sp = stack_pointer(walk);
    const struct tm_method_start *method = method_at(walk, address);
    if (!method || !method->has_bytes) {
        bool is_small = method && may_lack_frame(method);
        uint64_t slot = walk->frame.is_interrupted ? infer_return_slot(walk) : 0;
        return !slot && is_small && sp % CALL_ALIGNMENT == 0 ? infer_slot_in_body(walk, address) : slot;
    }
    struct tm_method_frame frame = tm_method_frame_at(first_bytes_of(method), walk->frame.pc - method->start);
    uint64_t slot = sp + frame.depth;
    if (!frame.has_frame_pointer && slot == first_return_slot(slot) && follows_code(walk, word_at(walk, slot)))
        return slot;
    /* The epilogue may have taken the frame down. */
    bool may_have_left = walk->frame.is_interrupted && (!frame.has_frame_pointer || sp == first_return_slot(sp));
    slot = first_return_slot(sp);
    return may_have_left && follows_code(walk, word_at(walk, slot)) ? slot : 0;
}

/* On arm64 every method has a frame record, but a stub, a prologue or an epilogue has its caller in the link register.
 * In a method's body, that is either the address in the record or one that an earlier call left. */
static bool returns_by_link_register(const struct tm_walk *walk, uint64_t *link)
{
    if (!walk->frame.is_interrupted || !tm_frame_get(&walk->frame, ARM64_LINK_REGISTER, link))
        return false;
    *link &= MACHINES[walk->machine].address_mask;
    if (!follows_code(walk, *link) || *link == return_address_at(walk, tm_walk_frame_pointer(walk) + TM_WORD))
        return false;
    const struct tm_method_start *method = method_at(walk, walk->frame.pc);
    if (method)
        return *link - 1 - method->start >= method->size;
    enum { USUAL_METHOD_REACH = 16 << 10 };
    return distance(*link, walk->frame.pc) > USUAL_METHOD_REACH;
}

static bool is_replacement(const struct tm_walk *walk, uint64_t address)
{
    const struct tm_method_start *method = method_at(walk, address);
    if (method && method->has_bytes)
        return tm_is_replacement_prologue(first_bytes_of(method));
    return method && method->tier == TM_TIER_REPLACEMENT;
}

/* Whether the method's frame pointer passes over its caller. */
static bool hides_caller(const struct tm_walk *walk, uint64_t address)
{
    if (walk->machine == TM_UNWIND_ARM64)
        return false;
    if (is_replacement(walk, address))
        return true;
    const struct tm_method_start *method = method_at(walk, address);
    return method && method->has_bytes &&
           !tm_method_frame_at(first_bytes_of(method), walk->frame.pc - method->start).has_frame_pointer;
}

static bool is_record_with(const struct tm_walk *walk, uint64_t record, uint64_t saved_fp)
{
    return record < saved_fp && word_at(walk, record) == saved_fp && is_frame_record(walk, record, 0);
}

/* The frame record of the method that was replaced, from the record of its replacement; 0 if there is none. */
static uint64_t replaced_record(const struct tm_walk *walk, uint64_t own)
{
    uint64_t saved_fp = word_at(walk, own), left_at = word_at(walk, own + TM_WORD);
    const struct tm_method_start *replaced = method_at(walk, left_at);
    if (replaced && replaced->has_bytes) {
        struct tm_span code = first_bytes_of(replaced);
        uint64_t record = own + TM_WORD + tm_method_frame_at(code, left_at - replaced->start).depth;
        if (record > own && is_record_with(walk, record, saved_fp))
            return record;
    }
    uint64_t record = own + FRAME_RECORD_SIZE;
    for (; !is_record_with(walk, record, saved_fp); record += CALL_ALIGNMENT)
        if (record >= saved_fp || !tm_stack_has(&walk->stack, record))
            return 0;
    /* Just below its record, the method leaves room for the replacement's registers. That may hold an old record. */
    for (uint64_t above = (uint64_t)SAVED_WORDS * TM_WORD; above; above -= CALL_ALIGNMENT)
        if (is_record_with(walk, record + above, saved_fp))
            return record + above;
    return record;
}

/* Code that takes over from a running method (OSR) builds its frame below that method's. Its record has the caller's
 * frame pointer but no return address, so following it would show the method twice and its caller not at all. */
static enum tm_table_step step_from_replacement(struct tm_walk *walk)
{
    uint64_t own = tm_walk_frame_pointer(walk), saved_fp = word_at(walk, own);
    uint64_t record = own >= stack_pointer(walk) ? replaced_record(walk, own) : 0;
    if (record)
        return enter_caller(walk, word_at(walk, record + TM_WORD), record + FRAME_RECORD_SIZE, saved_fp);
    walk->has_gap = true;
    return follow_frame_pointer(walk);
}

/* Where the code can be read, an epilogue says exactly what is left of the frame, in any kind of method or stub. */
static bool leave_by_epilogue(struct tm_walk *walk)
{
    uint8_t room[TM_EPILOGUE_SIZE];
    struct tm_epilogue epilogue =
        tm_epilogue_of(tm_managed_code_at(walk->space, walk->files, walk->frame.pc, room, sizeof room));
    uint64_t sp = stack_pointer(walk), slot = sp + epilogue.return_address_at, fp = tm_walk_frame_pointer(walk);
    if (!epilogue.is_epilogue || !follows_code(walk, word_at(walk, slot)))
        return false;
    if (epilogue.restores_frame_pointer)
        fp = word_at(walk, sp + epilogue.frame_pointer_at);
    enter_caller(walk, word_at(walk, slot), slot + TM_WORD, fp);
    return true;
}

static enum tm_table_step step_managed(struct tm_walk *walk, uint64_t address)
{
    if (walk->machine == TM_UNWIND_ARM64) {
        uint64_t link;
        if (returns_by_link_register(walk, &link))
            return enter_caller(walk, link, stack_pointer(walk), tm_walk_frame_pointer(walk));
        return follow_frame_pointer(walk);
    }
    if (walk->frame.is_interrupted && leave_by_epilogue(walk))
        return TM_STEP_CALLER;
    if (is_replacement(walk, address))
        return step_from_replacement(walk);
    uint64_t slot = frameless_return_slot(walk, address);
    if (slot)
        return enter_caller(walk, word_at(walk, slot), slot + TM_WORD, tm_walk_frame_pointer(walk));
    walk->has_gap |= hides_caller(walk, address);
    return follow_frame_pointer(walk);
}

/* ---- Where tables fail ---- */

/* While a method calls native code, the runtime keeps a note in its frame (InlinedCallFrame) with three words in a
 * row: the stack pointer, an address near the call, which is cleared on return, and the frame pointer. */
static bool find_native_call(struct tm_walk *walk, uint64_t limit)
{
    uint64_t sp = stack_pointer(walk);
    for (uint64_t slot = sp; slot < limit && tm_stack_has(&walk->stack, slot); slot += TM_WORD) {
        uint64_t call_sp = word_at(walk, slot);
        if (call_sp <= sp || call_sp > slot || call_sp % CALL_ALIGNMENT)
            continue;
        uint64_t near_call = word_at(walk, slot + TM_WORD), fp = word_at(walk, slot + FRAME_RECORD_SIZE);
        bool is_on_arm64 = walk->machine == TM_UNWIND_ARM64;
        uint64_t pc = is_on_arm64 ? near_call : word_at(walk, call_sp - TM_WORD);
        if (distance(near_call, pc) <= CALL_REACH && follows_managed_code(walk, pc) && fp >= call_sp) {
            enter_caller(walk, pc, call_sp, fp);
            return true;
        }
    }
    return false;
}

/* Whether two frame records follow each other from `record` on, the first of them at `lowest` or above. */
static bool starts_chain(const struct tm_walk *walk, uint64_t record, uint64_t lowest)
{
    return is_frame_record(walk, record, lowest) &&
           is_frame_record(walk, word_at(walk, record), record + FRAME_RECORD_SIZE);
}

/* The runtime's own helpers are called without a note. The first managed return address is taken below which the
 * callee has saved a frame pointer that leads on. */
static bool find_managed_caller(struct tm_walk *walk)
{
    uint64_t sp = stack_pointer(walk);
    for (uint64_t slot = first_return_slot(sp); tm_stack_has(&walk->stack, slot); slot += CALL_ALIGNMENT) {
        if (!follows_managed_code(walk, return_address_at(walk, slot)))
            continue;
        for (uint64_t below = 1; below <= SAVED_WORDS; below++) {
            uint64_t fp = word_at(walk, slot - below * TM_WORD);
            if (starts_chain(walk, fp, slot + TM_WORD)) {
                enter_caller(walk, return_address_at(walk, slot), slot + TM_WORD, fp);
                return true;
            }
        }
    }
    return false;
}

/* A frame pointer that looks right may belong to any of the callers, so a nearer managed caller goes first. */
static enum tm_table_step step_without_rule(struct tm_walk *walk)
{
    uint64_t fp = tm_walk_frame_pointer(walk);
    bool has_record = is_frame_record(walk, fp, stack_pointer(walk));
    walk->has_gap = true;
    if (find_native_call(walk, has_record ? fp : UINT64_MAX))
        return TM_STEP_CALLER;
    if (!has_record && find_managed_caller(walk))
        return TM_STEP_CALLER;
    return follow_frame_pointer(walk);
}

/* ---- Native code ---- */

static bool is_plausible_caller(const struct tm_walk *walk, const struct tm_frame_state *caller)
{
    uint64_t sp;
    if (!tm_frame_get(caller, MACHINES[walk->machine].stack_pointer, &sp))
        return false;
    if (caller->is_interrupted) /* A signal's handler may have a stack of its own. */
        return tm_code_range_at(walk->space, caller->pc) != NULL;
    bool has_risen = sp > stack_pointer(walk) || (sp == stack_pointer(walk) && walk->frame.is_interrupted);
    return has_risen && follows_code(walk, caller->pc);
}

/* Linkers write no rules for some of their stubs, such as those of the PLT. These change neither the stack nor the
 * registers that a caller relies on. */
static bool leave_native_stub(struct tm_walk *walk)
{
    uint64_t sp = stack_pointer(walk), pc = word_at(walk, sp);
    bool is_at_entry = walk->machine == TM_UNWIND_X86_64 && walk->frame.is_interrupted && sp == first_return_slot(sp);
    if (!is_at_entry || !follows_code(walk, pc))
        return false;
    walk->frame.pc = pc;
    walk->frame.is_interrupted = false;
    tm_frame_set(&walk->frame, MACHINES[walk->machine].stack_pointer, sp + TM_WORD);
    return true;
}

/* OpenSSL's SHA-2 code moves the stack pointer as it goes, and keeps its first value just below it, where the kernel
 * does not copy. Its frame has that value too: the first word that points up the stack at a return address. */
static enum tm_table_step step_with_saved_stack_pointer(const struct tm_walk *walk, struct tm_unwind_tables *tables,
                                                        uint64_t file_offset, struct tm_frame_state *caller)
{
    struct tm_stack_copy stack = walk->stack;
    for (uint64_t slot = stack_pointer(walk); tm_stack_has(&stack, slot); slot += TM_WORD) {
        stack.word_below = word_at(walk, slot);
        bool is_return_slot = stack.word_below > slot && stack.word_below == first_return_slot(stack.word_below);
        if (is_return_slot && follows_code(walk, word_at(walk, stack.word_below)))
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
        return step_managed(walk, address);
    if (!tables) {
        walk->missing_file = walk->missing_file ? walk->missing_file : range->file;
        return step_without_rule(walk);
    }
    struct tm_frame_state caller = walk->frame;
    uint64_t file_offset = address - range->start + range->file_offset;
    enum tm_table_step step = tm_unwind_tables_step(tables, file_offset, &walk->stack, &caller);
    if (step == TM_STEP_BELOW_COPY)
        step = step_with_saved_stack_pointer(walk, tables, file_offset, &caller);
    if (step == TM_STEP_OUTERMOST)
        return step;
    if (walk->is_sp_inexact)
        return follow_frame_pointer(walk);
    if (step == TM_STEP_BEYOND_COPY)
        return step;
    if (step == TM_STEP_UNKNOWN && leave_native_stub(walk))
        return TM_STEP_CALLER;
    caller.pc &= MACHINES[walk->machine].address_mask;
    if (step != TM_STEP_CALLER || !is_plausible_caller(walk, &caller))
        return step_without_rule(walk);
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
        return step_without_rule(walk);
    if (!range->is_managed)
        return step_native(walk, range, address);
    enum tm_table_step step = step_managed(walk, address);
    return step == TM_STEP_UNKNOWN ? step_without_rule(walk) : step;
}

/* ---- Beyond the copy ---- */

bool tm_walk_step_by_chain(struct tm_walk *walk, uint64_t return_address)
{
    const struct machine *machine = &MACHINES[walk->machine];
    uint64_t address = instruction_of(&walk->frame);
    const struct tm_code_range *range = range_at(walk, address);
    return_address &= machine->address_mask;
    if (!range || !follows_code(walk, return_address))
        return false;
    if (range->is_managed) {
        walk->has_gap |= hides_caller(walk, address);
    } else if (walk->machine == TM_UNWIND_X86_64) {
        struct tm_unwind_tables *tables = tables_of(walk, range);
        uint64_t file_offset = address - range->start + range->file_offset;
        if (!tables || !tm_unwind_tables_use_register(tables, file_offset, machine->frame_pointer))
            return false;
    }
    walk->frame = (struct tm_frame_state){.pc = return_address};
    return true;
}
