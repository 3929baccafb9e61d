#include "unwind/scan.h"

enum { CALL_REACH = 256 }; /* bytes between a call into native code and the address that the runtime notes for it */

/* While a method calls native code, the runtime keeps a note in its frame (InlinedCallFrame) with three words in a
 * row: the stack pointer, an address near the call, which is cleared on return, and the frame pointer. */
static bool find_native_call(struct tm_walk *walk, uint64_t limit)
{
    uint64_t sp = tm_walk_stack_pointer(walk);
    for (uint64_t slot = sp; slot < limit && tm_stack_has(&walk->stack, slot); slot += TM_WORD) {
        uint64_t call_sp = tm_walk_word(walk, slot);
        if (call_sp <= sp || call_sp > slot || call_sp % TM_CALL_ALIGNMENT)
            continue;
        uint64_t near_call = tm_walk_word(walk, slot + TM_WORD), fp = tm_walk_word(walk, slot + TM_FRAME_RECORD_SIZE);
        bool is_on_arm64 = walk->machine == TM_UNWIND_ARM64;
        uint64_t pc = is_on_arm64 ? near_call : tm_walk_word(walk, call_sp - TM_WORD);
        if (tm_distance(near_call, pc) <= CALL_REACH && tm_follows_managed_code(walk, pc) && fp >= call_sp) {
            tm_enter_caller(walk, pc, call_sp, fp);
            return true;
        }
    }
    return false;
}

/* Whether two frame records follow each other from `record` on, the first of them at `lowest` or above. */
static bool starts_chain(const struct tm_walk *walk, uint64_t record, uint64_t lowest)
{
    return tm_is_frame_record(walk, record, lowest) &&
           tm_is_frame_record(walk, tm_walk_word(walk, record), record + TM_FRAME_RECORD_SIZE);
}

/* The runtime's own helpers are called without a note. The first managed return address is taken below which the
 * callee has saved a frame pointer that leads on. */
static bool find_managed_caller(struct tm_walk *walk)
{
    uint64_t sp = tm_walk_stack_pointer(walk);
    for (uint64_t slot = tm_first_return_slot(sp); tm_stack_has(&walk->stack, slot); slot += TM_CALL_ALIGNMENT) {
        if (!tm_follows_managed_code(walk, tm_walk_return_address(walk, slot)))
            continue;
        for (uint64_t below = 1; below <= TM_SAVED_WORDS; below++) {
            uint64_t fp = tm_walk_word(walk, slot - below * TM_WORD);
            if (starts_chain(walk, fp, slot + TM_WORD)) {
                tm_enter_caller(walk, tm_walk_return_address(walk, slot), slot + TM_WORD, fp);
                return true;
            }
        }
    }
    return false;
}

/* A frame pointer that looks right may belong to any of the callers, so a nearer managed caller goes first. */
enum tm_table_step tm_step_without_rule(struct tm_walk *walk)
{
    uint64_t fp = tm_walk_frame_pointer(walk);
    bool has_record = tm_is_frame_record(walk, fp, tm_walk_stack_pointer(walk));
    walk->has_gap = true;
    if (find_native_call(walk, has_record ? fp : UINT64_MAX))
        return TM_STEP_CALLER;
    if (!has_record && find_managed_caller(walk))
        return TM_STEP_CALLER;
    return tm_follow_frame_pointer(walk);
}
