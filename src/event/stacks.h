/* stacks.h: stacks of addresses behind small handles. Equal stacks get equal handles; 0 is the empty stack. */
#pragma once

#include "base/table.h"

enum { TM_MAX_STACK_DEPTH = 16384 };

typedef TM_VEC(uint64_t) tm_addresses;

struct tm_stacks {
    struct tm_interner plain;
    tm_addresses widened;
};

struct tm_stacks tm_stacks_make(struct tm_pool *pool);
/* `frames` are pointers of `pointer_size` bytes, leaf first. A stack that has `recorder_limit` frames, or passes
 * TM_MAX_STACK_DEPTH, is marked as truncated. */
uint32_t tm_stacks_add(struct tm_stacks *stacks, struct tm_span frames, unsigned pointer_size, size_t recorder_limit);
/* Replaces the content of `out`, which grows in the pool of `stacks`. Leaf first. */
void tm_stacks_frames(const struct tm_stacks *stacks, uint32_t handle, tm_addresses *out);
bool tm_stacks_is_truncated(const struct tm_stacks *stacks, uint32_t handle);

/* A small number that few handles share. */
static inline uint32_t tm_stacks_index(uint32_t handle)
{
    return handle & ((UINT32_C(1) << 29) - 1);
}
