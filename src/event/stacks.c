#include "event/stacks.h"

#define TRUNCATED (UINT32_C(1) << 29)

struct tm_stacks tm_stacks_make(struct tm_pool *pool)
{
    return (struct tm_stacks){.plain = tm_interner_make(pool)};
}

static uint32_t checked_index(const struct tm_stacks *stacks, size_t index)
{
    if (index >= TRUNCATED)
        tm_pool_exhausted(stacks->plain.pool);
    return (uint32_t)index;
}

uint32_t tm_stacks_add(struct tm_stacks *stacks, struct tm_span frames, unsigned pointer_size, size_t recorder_limit)
{
    size_t depth = pointer_size == 4 ? frames.size / 4 : frames.size / 8;
    uint32_t mark = depth && (depth == recorder_limit || depth > TM_MAX_STACK_DEPTH) ? TRUNCATED : 0;
    depth = TM_MIN(depth, TM_MAX_STACK_DEPTH);
    const void *wide = frames.data;
    if (pointer_size == 4) {
        TM_RESERVE(stacks->plain.pool, &stacks->widened, depth);
        for (size_t i = 0; i < depth; i++)
            stacks->widened.at[i] = tm_u32_at(frames, 4 * i);
        wide = stacks->widened.at;
    }
    return checked_index(stacks, tm_intern(&stacks->plain, wide, depth * 8)) | mark;
}

void tm_stacks_frames(const struct tm_stacks *stacks, uint32_t handle, tm_addresses *out)
{
    struct tm_span frames = stacks->plain.keys.at[tm_stacks_index(handle)];
    out->count = frames.size / 8;
    TM_RESERVE(stacks->plain.pool, out, out->count);
    memcpy(out->at, frames.data, frames.size);
}

bool tm_stacks_is_truncated(const struct tm_stacks *stacks, uint32_t handle)
{
    return handle & TRUNCATED;
}
