/* prologue.h: how a managed method of x86-64 builds its frame and takes it down, from its instructions. */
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

enum { TM_EPILOGUE_SIZE = 32 };

/* Distances are in bytes above the stack pointer. */
struct tm_epilogue {
    bool is_epilogue, restores_frame_pointer;
    uint32_t frame_pointer_at, return_address_at;
};

/* Whether `code`, which starts at the next instruction, does nothing but leave its method, and how. */
struct tm_epilogue tm_epilogue_of(struct tm_span code);
