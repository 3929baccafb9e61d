#include "unwind/managed_step.h"

#include "unwind/managed_code.h"
#include "unwind/prologue.h"

enum {
    LEAF_WORDS = 8,                 /* how far above the stack pointer a return address is looked for */
    LARGEST_FRAMELESS_METHOD = 256, /* bytes; one with a loop, three calls or four blocks gets a frame */
    ARM64_LINK_REGISTER = 30,
};

static struct tm_method_start *method_at(const struct tm_walk *walk, uint64_t address)
{
    return tm_managed_method_at(walk->space, walk->files, address);
}

static struct tm_span first_bytes_of(const struct tm_method_start *method)
{
    return (struct tm_span){method->first_bytes, sizeof method->first_bytes};
}

/* Where methods are known, other code is a stub. That for calls through an interface saves one register. */
static bool is_stub_called_from(const struct tm_walk *walk, uint64_t return_address)
{
    const struct tm_code_range *range = tm_code_range_at(walk->space, walk->frame.pc);
    if (!range || range->file || method_at(walk, walk->frame.pc))
        return false;
    return tm_follows_managed_code(walk, return_address) && method_at(walk, return_address - 1);
}

/* For an interrupted method whose code is unknown. One that has set up its frame has an aligned stack, and the slots
 * of its locals may hold the return addresses of earlier calls, so those are not believed. */
static uint64_t infer_return_slot(const struct tm_walk *walk)
{
    uint64_t sp = tm_walk_stack_pointer(walk), fp = tm_walk_frame_pointer(walk), slot = tm_first_return_slot(sp);
    if (slot != sp) {
        bool has_just_pushed_fp = tm_walk_word(walk, sp) == fp && tm_follows_code(walk, tm_walk_word(walk, slot));
        return has_just_pushed_fp || (slot < fp && is_stub_called_from(walk, tm_walk_word(walk, slot))) ? slot : 0;
    }
    if (tm_follows_code(walk, tm_walk_word(walk, sp)))
        return sp;
    for (; slot < sp + (uint64_t)LEAF_WORDS * TM_WORD && slot < fp; slot += TM_CALL_ALIGNMENT)
        if (tm_follows_managed_code(walk, tm_walk_word(walk, slot)))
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
    if (!tm_follows_managed_code(walk, address))
        return false;
    const struct tm_method_start *method = method_at(walk, address);
    return method ? address > method->start : tm_code_range_at(walk->space, address - 1)->file != NULL;
}

/* For a small optimized method with an aligned stack, whose bytes are unknown. If it has no frame, a return address
 * lies between the stack pointer and the frame record. If it has one, the compiler has left it few unused slots. */
static uint64_t infer_slot_in_body(const struct tm_walk *walk, uint64_t address)
{
    uint64_t sp = tm_walk_stack_pointer(walk), fp = tm_walk_frame_pointer(walk), slot = tm_first_return_slot(sp);
    /* Only a native caller can have left something else in rbp. */
    bool is_callback = !tm_is_frame_record(walk, fp, sp) && !tm_is_beyond_copy(walk, fp);
    uint64_t end = sp + (uint64_t)LEAF_WORDS * TM_WORD;
    for (; slot < end && (is_callback || slot < fp); slot += TM_CALL_ALIGNMENT)
        if (is_callback ? tm_follows_code(walk, tm_walk_word(walk, slot))
                        : is_inside_method(walk, tm_walk_word(walk, slot)))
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
    uint64_t sp = tm_walk_stack_pointer(walk);
    const struct tm_method_start *method = method_at(walk, address);
    if (!method || !method->has_bytes) {
        bool is_small = method && may_lack_frame(method);
        uint64_t slot = walk->frame.is_interrupted ? infer_return_slot(walk) : 0;
        return !slot && is_small && sp % TM_CALL_ALIGNMENT == 0 ? infer_slot_in_body(walk, address) : slot;
    }
    struct tm_method_frame frame = tm_method_frame_at(first_bytes_of(method), walk->frame.pc - method->start);
    uint64_t slot = sp + frame.depth;
    if (!frame.has_frame_pointer && slot == tm_first_return_slot(slot) &&
        tm_follows_code(walk, tm_walk_word(walk, slot)))
        return slot;
    /* The epilogue may have taken the frame down. */
    bool may_have_left = walk->frame.is_interrupted && (!frame.has_frame_pointer || sp == tm_first_return_slot(sp));
    slot = tm_first_return_slot(sp);
    return may_have_left && tm_follows_code(walk, tm_walk_word(walk, slot)) ? slot : 0;
}

/* On arm64 every method has a frame record, but a stub, a prologue or an epilogue has its caller in the link register.
 * In a method's body, that is either the address in the record or one that an earlier call left. */
static bool returns_by_link_register(const struct tm_walk *walk, uint64_t *link)
{
    if (!walk->frame.is_interrupted || !tm_frame_get(&walk->frame, ARM64_LINK_REGISTER, link))
        return false;
    *link &= tm_walk_machine(walk)->address_mask;
    if (!tm_follows_code(walk, *link) || *link == tm_walk_return_address(walk, tm_walk_frame_pointer(walk) + TM_WORD))
        return false;
    const struct tm_method_start *method = method_at(walk, walk->frame.pc);
    if (method)
        return *link - 1 - method->start >= method->size;
    enum { USUAL_METHOD_REACH = 16 << 10 };
    return tm_distance(*link, walk->frame.pc) > USUAL_METHOD_REACH;
}

static bool is_replacement(const struct tm_walk *walk, uint64_t address)
{
    const struct tm_method_start *method = method_at(walk, address);
    if (method && method->has_bytes)
        return tm_is_replacement_prologue(first_bytes_of(method));
    return method && method->tier == TM_TIER_REPLACEMENT;
}

bool tm_method_hides_caller(const struct tm_walk *walk, uint64_t address)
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
    return record < saved_fp && tm_walk_word(walk, record) == saved_fp && tm_is_frame_record(walk, record, 0);
}

/* The frame record of the method that was replaced, from the record of its replacement; 0 if there is none. */
static uint64_t replaced_record(const struct tm_walk *walk, uint64_t own)
{
    uint64_t saved_fp = tm_walk_word(walk, own), left_at = tm_walk_word(walk, own + TM_WORD);
    const struct tm_method_start *replaced = method_at(walk, left_at);
    if (replaced && replaced->has_bytes) {
        struct tm_span code = first_bytes_of(replaced);
        uint64_t record = own + TM_WORD + tm_method_frame_at(code, left_at - replaced->start).depth;
        if (record > own && is_record_with(walk, record, saved_fp))
            return record;
    }
    uint64_t record = own + TM_FRAME_RECORD_SIZE;
    for (; !is_record_with(walk, record, saved_fp); record += TM_CALL_ALIGNMENT)
        if (record >= saved_fp || !tm_stack_has(&walk->stack, record))
            return 0;
    /* Just below its record, the method leaves room for the replacement's registers. That may hold an old record. */
    for (uint64_t above = (uint64_t)TM_SAVED_WORDS * TM_WORD; above; above -= TM_CALL_ALIGNMENT)
        if (is_record_with(walk, record + above, saved_fp))
            return record + above;
    return record;
}

/* Code that takes over from a running method (OSR) builds its frame below that method's. Its record has the caller's
 * frame pointer but no return address, so following it would show the method twice and its caller not at all. */
static enum tm_table_step step_from_replacement(struct tm_walk *walk)
{
    uint64_t own = tm_walk_frame_pointer(walk), saved_fp = tm_walk_word(walk, own);
    uint64_t record = own >= tm_walk_stack_pointer(walk) ? replaced_record(walk, own) : 0;
    if (record)
        return tm_enter_caller(walk, tm_walk_word(walk, record + TM_WORD), record + TM_FRAME_RECORD_SIZE, saved_fp);
    walk->has_gap = true;
    return tm_follow_frame_pointer(walk);
}

/* Where the code can be read, an epilogue says exactly what is left of the frame, in any kind of method or stub. */
static bool leave_by_epilogue(struct tm_walk *walk)
{
    uint8_t room[TM_EPILOGUE_SIZE];
    struct tm_epilogue epilogue =
        tm_epilogue_of(tm_managed_code_at(walk->space, walk->files, walk->frame.pc, room, sizeof room));
    uint64_t sp = tm_walk_stack_pointer(walk), slot = sp + epilogue.return_address_at, fp = tm_walk_frame_pointer(walk);
    if (!epilogue.is_epilogue || !tm_follows_code(walk, tm_walk_word(walk, slot)))
        return false;
    if (epilogue.restores_frame_pointer)
        fp = tm_walk_word(walk, sp + epilogue.frame_pointer_at);
    tm_enter_caller(walk, tm_walk_word(walk, slot), slot + TM_WORD, fp);
    return true;
}

enum tm_table_step tm_step_managed(struct tm_walk *walk, uint64_t address)
{
    if (walk->machine == TM_UNWIND_ARM64) {
        uint64_t link;
        if (returns_by_link_register(walk, &link))
            return tm_enter_caller(walk, link, tm_walk_stack_pointer(walk), tm_walk_frame_pointer(walk));
        return tm_follow_frame_pointer(walk);
    }
    if (walk->frame.is_interrupted && leave_by_epilogue(walk))
        return TM_STEP_CALLER;
    if (is_replacement(walk, address))
        return step_from_replacement(walk);
    uint64_t slot = frameless_return_slot(walk, address);
    if (slot)
        return tm_enter_caller(walk, tm_walk_word(walk, slot), slot + TM_WORD, tm_walk_frame_pointer(walk));
    walk->has_gap |= tm_method_hides_caller(walk, address);
    return tm_follow_frame_pointer(walk);
}
