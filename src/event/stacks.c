#include "event/stacks.h"

#define TRUNCATED (UINT32_C(1) << 29)
#define PROMISE (UINT32_C(1) << 30)
#define LINK (UINT32_C(1) << 31)

struct link {
    uint32_t first, second, is_leaf;
};

struct tm_stacks tm_stacks_make(struct tm_pool *pool)
{
    return (struct tm_stacks){.plain = tm_interner_make(pool),
                              .links = tm_table_make(pool, sizeof(struct link), sizeof(struct link))};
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

static uint32_t link_to(struct tm_stacks *stacks, uint32_t first, uint32_t second, uint32_t is_leaf)
{
    return checked_index(stacks, tm_table_index(&stacks->links, &(struct link){first, second, is_leaf})) | LINK;
}

uint32_t tm_stacks_promise(struct tm_stacks *stacks)
{
    TM_PUSH(stacks->plain.pool, &stacks->promises, 0);
    return checked_index(stacks, stacks->promises.count - 1) | PROMISE;
}

void tm_stacks_fulfil(struct tm_stacks *stacks, uint32_t promise, uint32_t handle)
{
    stacks->promises.at[tm_stacks_index(promise)] = handle;
}

static uint32_t settled(const struct tm_stacks *stacks, uint32_t handle)
{
    while (handle & PROMISE && stacks->promises.at[tm_stacks_index(handle)])
        handle = stacks->promises.at[tm_stacks_index(handle)];
    return handle;
}

uint32_t tm_stacks_join(struct tm_stacks *stacks, uint32_t kernel, uint32_t user)
{
    kernel = settled(stacks, kernel);
    user = settled(stacks, user);
    return kernel && user ? link_to(stacks, kernel, user, false) : kernel | user;
}

uint32_t tm_stacks_from(struct tm_stacks *stacks, uint32_t handle, uint64_t address)
{
    handle = settled(stacks, handle);
    if (!address ||
        (!(handle & (PROMISE | LINK)) && tm_u64_at(stacks->plain.keys.at[tm_stacks_index(handle)], 0) == address))
        return handle;
    uint32_t alone =
        tm_stacks_add(stacks, (struct tm_span){(const uint8_t *)&address, sizeof address}, sizeof address, 0);
    return handle ? link_to(stacks, alone, handle, true) : alone;
}

static void append(const struct tm_stacks *stacks, uint32_t handle, struct tm_frames *out)
{
    handle = settled(stacks, handle);
    if (handle & PROMISE) {
        out->pending = true;
    } else if (handle & LINK) {
        const struct link *link = tm_table_row(&stacks->links, tm_stacks_index(handle));
        size_t before = out->addresses.count;
        append(stacks, link->first, out);
        /* A key for a kernel half may turn out to hold the user half too. */
        if (link->is_leaf || out->addresses.count == before ||
            out->addresses.at[out->addresses.count - 1] >= stacks->kernel_start)
            append(stacks, link->second, out);
        uint64_t *leaf = out->addresses.at + before;
        if (link->is_leaf && out->addresses.count > before + 1 && leaf[0] == leaf[1])
            memmove(leaf, leaf + 1, (--out->addresses.count - before) * sizeof *leaf);
    } else {
        struct tm_span frames = stacks->plain.keys.at[tm_stacks_index(handle)];
        TM_RESERVE(stacks->plain.pool, &out->addresses, out->addresses.count + frames.size / 8);
        memcpy(out->addresses.at + out->addresses.count, frames.data, frames.size);
        out->addresses.count += frames.size / 8;
        out->truncated |= (handle & TRUNCATED) != 0;
    }
}

void tm_stacks_frames(const struct tm_stacks *stacks, uint32_t handle, struct tm_frames *out)
{
    out->addresses.count = 0;
    out->pending = out->truncated = false;
    append(stacks, handle, out);
}
