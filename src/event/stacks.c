#include "event/stacks.h"

#define TRUNCATED (UINT32_C(1) << 29)
#define PROMISE (UINT32_C(1) << 30)
#define LINK (UINT32_C(1) << 31)

struct link {
    struct tm_stack_handle first, second;
    uint32_t is_leaf;
};

/* A stack is known by 96 bits of its hash. Comparing its bytes too would triple the cache misses of a busy trace. */
struct tm_stack_slot {
    uint64_t low;
    uint32_t high, index; /* 0 is free */
};

enum { FIRST_SLOTS = 256 };

struct tm_stacks tm_stacks_make(struct tm_pool *pool)
{
    struct tm_stacks stacks = {.pool = pool, .links = tm_table_make(pool, sizeof(struct link), sizeof(struct link))};
    TM_PUSH(pool, &stacks.plain, tm_span_of(""));
    return stacks;
}

static uint32_t checked_index(const struct tm_stacks *stacks, size_t index)
{
    if (index >= TRUNCATED)
        tm_pool_exhausted(stacks->pool);
    return (uint32_t)index;
}

static size_t home_of(const struct tm_stacks *stacks, uint64_t low)
{
    return (size_t)((low ^ (uintptr_t)stacks->pool) * 0x9E3779B97F4A7C15U >> 32) & stacks->slot_mask;
}

static struct tm_stack_slot *slot_of(const struct tm_stacks *stacks, uint64_t low, uint32_t high)
{
    size_t at = home_of(stacks, low);
    while (stacks->slots[at].index && (stacks->slots[at].low != low || stacks->slots[at].high != high))
        at = (at + 1) & stacks->slot_mask;
    return &stacks->slots[at];
}

static void make_room(struct tm_stacks *stacks)
{
    struct tm_stack_slot *old = stacks->slots;
    size_t count = old ? stacks->slot_mask + 1 : 0, grown = TM_MAX(2 * count, FIRST_SLOTS);
    if (old && (stacks->plain.count + TM_STACK_BATCH) * 4 < count * 3)
        return;
    stacks->slots = memset(tm_resize(stacks->pool, NULL, grown, sizeof *old), 0, grown * sizeof *old);
    stacks->slot_mask = grown - 1;
    for (size_t i = 0; i < count; i++)
        if (old[i].index)
            *slot_of(stacks, old[i].low, old[i].high) = old[i];
    tm_release(stacks->pool, old);
}

static uint32_t keep(struct tm_stacks *stacks, struct tm_span frames, size_t depth, unsigned pointer_size)
{
    uint64_t *addresses = TM_ARRAY(stacks->pool, uint64_t, depth);
    struct tm_cursor in = tm_cursor_over(frames, 0);
    for (size_t i = 0; i < depth; i++)
        addresses[i] = tm_read_pointer(&in, pointer_size);
    bool moves_stacks = stacks->plain.count == stacks->plain.capacity;
    if (moves_stacks && stacks->readers)
        tm_background_wait(stacks->readers, 0);
    TM_PUSH(stacks->pool, &stacks->plain, (struct tm_span){(const uint8_t *)addresses, depth * sizeof *addresses});
    return checked_index(stacks, stacks->plain.count - 1);
}

void tm_stacks_add_batch(struct tm_stacks *stacks, const struct tm_span *frames, size_t count, unsigned pointer_size,
                         size_t recorder_limit, struct tm_stack_handle *handles)
{
    struct tm_wide_hash hashes[TM_STACK_BATCH];
    make_room(stacks);
    for (size_t i = 0; i < count; i++) {
        hashes[i] = tm_wide_hash(frames[i].data, frames[i].size);
        __builtin_prefetch(&stacks->slots[home_of(stacks, hashes[i].low += pointer_size)]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t depth = pointer_size == 4 ? frames[i].size / 4 : frames[i].size / 8;
        struct tm_stack_slot *slot = slot_of(stacks, hashes[i].low, (uint32_t)hashes[i].high);
        if (depth && !slot->index)
            *slot = (struct tm_stack_slot){
                .low = hashes[i].low,
                .high = (uint32_t)hashes[i].high,
                .index = keep(stacks, frames[i], TM_MIN(depth, TM_MAX_STACK_DEPTH), pointer_size)};
        bool is_truncated = depth && (depth == recorder_limit || depth > TM_MAX_STACK_DEPTH);
        handles[i].index = slot->index | (is_truncated ? TRUNCATED : 0);
        stacks->over_limit |= depth > TM_MAX_STACK_DEPTH;
    }
}

struct tm_stack_handle tm_stacks_add(struct tm_stacks *stacks, struct tm_span frames, unsigned pointer_size,
                                     size_t recorder_limit)
{
    struct tm_stack_handle handle;
    tm_stacks_add_batch(stacks, &frames, 1, pointer_size, recorder_limit, &handle);
    return handle;
}

static struct tm_stack_handle link_to(struct tm_stacks *stacks, struct tm_stack_handle first,
                                      struct tm_stack_handle second, uint32_t is_leaf)
{
    struct link link = {.first = first, .second = second, .is_leaf = is_leaf};
    return (struct tm_stack_handle){checked_index(stacks, tm_table_index(&stacks->links, &link)) | LINK};
}

struct tm_stack_handle tm_stacks_promise(struct tm_stacks *stacks)
{
    TM_PUSH(stacks->pool, &stacks->promises, (struct tm_stack_handle){0});
    return (struct tm_stack_handle){checked_index(stacks, stacks->promises.count - 1) | PROMISE};
}

void tm_stacks_fulfil(struct tm_stacks *stacks, struct tm_stack_handle promise, struct tm_stack_handle handle)
{
    stacks->promises.at[tm_stacks_index(promise)] = handle;
}

static struct tm_stack_handle follow_promise(const struct tm_stacks *stacks, struct tm_stack_handle handle)
{
    while (handle.index & PROMISE && stacks->promises.at[tm_stacks_index(handle)].index)
        handle = stacks->promises.at[tm_stacks_index(handle)];
    return handle;
}

struct tm_stack_handle tm_stacks_join(struct tm_stacks *stacks, struct tm_stack_handle kernel,
                                      struct tm_stack_handle user)
{
    kernel = follow_promise(stacks, kernel);
    user = follow_promise(stacks, user);
    if (kernel.index && user.index)
        return link_to(stacks, kernel, user, false);
    return kernel.index ? kernel : user;
}

struct tm_stack_handle tm_stacks_from(struct tm_stacks *stacks, struct tm_stack_handle handle, uint64_t address)
{
    handle = follow_promise(stacks, handle);
    if (!address ||
        (!(handle.index & (PROMISE | LINK)) && tm_u64_at(stacks->plain.at[tm_stacks_index(handle)], 0) == address))
        return handle;
    struct tm_stack_handle alone =
        tm_stacks_add(stacks, (struct tm_span){(const uint8_t *)&address, sizeof address}, sizeof address, 0);
    return handle.index ? link_to(stacks, alone, handle, true) : alone;
}

static void append(const struct tm_stacks *stacks, struct tm_stack_handle handle, struct tm_frames *out)
{
    handle = follow_promise(stacks, handle);
    if (handle.index & PROMISE) {
        out->pending = true;
    } else if (handle.index & LINK) {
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
        struct tm_span frames = stacks->plain.at[tm_stacks_index(handle)];
        TM_RESERVE(stacks->pool, &out->addresses, out->addresses.count + frames.size / 8);
        memcpy(out->addresses.at + out->addresses.count, frames.data, frames.size);
        out->addresses.count += frames.size / 8;
        out->truncated |= (handle.index & TRUNCATED) != 0;
    }
}

void tm_stacks_frames(const struct tm_stacks *stacks, struct tm_stack_handle handle, struct tm_frames *out)
{
    out->addresses.count = 0;
    out->pending = out->truncated = false;
    append(stacks, handle, out);
}
