#include "unwind/prologue.h"

#include "unwind/frame.h"

enum { PUSH_RAX = 0x50, PUSH_RBP = 0x55, PUSH_RDI = 0x57, UPPER_REGISTERS = 0x41 };
enum { POP_RAX = 0x58, POP_RBP = 0x5D, POP_RDI = 0x5F };

struct instruction {
    size_t size;     /* 0 if it is none of those that start a prologue */
    uint32_t growth; /* of the stack */
};

static bool is_push(uint8_t opcode)
{
    return opcode >= PUSH_RAX && opcode <= PUSH_RDI;
}

static struct instruction instruction_at(struct tm_span code, size_t at)
{
    if (is_push(tm_u8_at(code, at)))
        return (struct instruction){.size = 1, .growth = TM_WORD};
    if (tm_u8_at(code, at) == UPPER_REGISTERS && is_push(tm_u8_at(code, at + 1)))
        return (struct instruction){.size = 2, .growth = TM_WORD};
    if (TM_SPAN_HAS(code, at, "\x48\x83\xEC")) /* sub rsp, imm8 */
        return (struct instruction){.size = 4, .growth = tm_u8_at(code, at + 3)};
    if (TM_SPAN_HAS(code, at, "\x48\x81\xEC")) /* sub rsp, imm32 */
        return (struct instruction){.size = 7, .growth = tm_u32_at(code, at + 3)};
    if (TM_SPAN_HAS(code, at, "\xC5\xF8\x77")) /* vzeroupper */
        return (struct instruction){.size = 3};
    return (struct instruction){.size = 0};
}

/* It has `mov rax, [rbp]` and `push rax` in place of `push rbp`. From .NET 11, another push comes first. */
bool tm_is_replacement_prologue(struct tm_span first_bytes)
{
    size_t at = tm_u8_at(first_bytes, 0) == PUSH_RAX ? 1 : 0;
    return TM_SPAN_HAS(first_bytes, at, "\x48\x8B\x45\x00\x50");
}

/* The compiler uses rbp only as the frame pointer, and sets it right after it has made room on the stack. */
struct tm_method_frame tm_method_frame_at(struct tm_span first_bytes, uint64_t offset)
{
    if (tm_is_replacement_prologue(first_bytes))
        return (struct tm_method_frame){.has_frame_pointer = true};
    struct tm_method_frame frame = {0};
    for (size_t at = 0; at < offset;) {
        struct instruction next = instruction_at(first_bytes, at);
        if (!next.size) {
            frame.has_frame_pointer = tm_u8_at(first_bytes, 0) == PUSH_RBP;
            break;
        }
        frame.depth += next.growth;
        at += next.size;
    }
    return frame;
}

static bool is_pop(uint8_t opcode)
{
    return opcode >= POP_RAX && opcode <= POP_RDI;
}

/* Here `growth` is what the instruction takes off the stack. */
static struct instruction epilogue_instruction_at(struct tm_span code, size_t at)
{
    if (is_pop(tm_u8_at(code, at)))
        return (struct instruction){.size = 1, .growth = TM_WORD};
    if (tm_u8_at(code, at) == UPPER_REGISTERS && is_pop(tm_u8_at(code, at + 1)))
        return (struct instruction){.size = 2, .growth = TM_WORD};
    if (TM_SPAN_HAS(code, at, "\x48\x83\xC4")) /* add rsp, imm8 */
        return (struct instruction){.size = 4, .growth = tm_u8_at(code, at + 3)};
    if (TM_SPAN_HAS(code, at, "\x48\x81\xC4")) /* add rsp, imm32 */
        return (struct instruction){.size = 7, .growth = tm_u32_at(code, at + 3)};
    return (struct instruction){.size = 0};
}

/* A plain jump may stay within its method, unless the frame has just been taken down. */
static bool leaves_method(struct tm_span code, size_t at)
{
    bool is_tail_call = TM_SPAN_HAS(code, at, "\xFF\x25") || TM_SPAN_HAS(code, at, "\x48\xFF\x25");
    bool is_jump =
        TM_SPAN_HAS(code, at, "\xE9") || TM_SPAN_HAS(code, at, "\x48\xFF") || TM_SPAN_HAS(code, at, "\x49\xFF");
    return TM_SPAN_HAS(code, at, "\xC3") || is_tail_call || (at && is_jump);
}

struct tm_epilogue tm_epilogue_of(struct tm_span code)
{
    struct tm_epilogue epilogue = {0};
    size_t at = 0;
    for (struct instruction next; (next = epilogue_instruction_at(code, at)).size; at += next.size) {
        if (tm_u8_at(code, at) == POP_RBP) {
            epilogue.restores_frame_pointer = true;
            epilogue.frame_pointer_at = epilogue.return_address_at;
        }
        epilogue.return_address_at += next.growth;
    }
    epilogue.is_epilogue = leaves_method(code, at);
    return epilogue;
}
