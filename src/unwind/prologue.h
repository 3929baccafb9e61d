/* prologue.h: how a managed method of x86-64 builds its frame, from its first instructions. */
#pragma once

#include "base/cursor.h"

struct tm_method_frame {
    bool has_frame_pointer; /* rbp points to the caller's rbp, and the return address follows that. */
    uint32_t depth;         /* Otherwise the return address lies this many bytes above the stack pointer. */
};

/* Whether the code takes over from a running method, by on-stack replacement (OSR). */
bool tm_is_replacement_prologue(struct tm_span first_bytes);
/* The frame once the instructions before `offset` have run. The epilogue is not considered. */
struct tm_method_frame tm_method_frame_at(struct tm_span first_bytes, uint64_t offset);
