#include "unwind/prologue.h"

#include "unwind/frame.h"

enum { PUSH_RAX = 0x50, PUSH_RBP = 0x55, PUSH_RDI = 0x57, UPPER_REGISTERS = 0x41 };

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
