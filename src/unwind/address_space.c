#include "unwind/address_space.h"

#include <search.h>

enum { BLOCK_SIZE = 1024, LARGEST_METHOD = 256 * BLOCK_SIZE };

/* The methods that reach into one block of addresses. They do not overlap. */
struct method_block {
    uint64_t number;
    TM_VEC(struct tm_method_start) methods;
};

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct tm_code_range *a = left, *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

static struct tm_code_range *overlapping(struct tm_address_space *space, const struct tm_code_range *range)
{
    struct tm_code_range **found = (struct tm_code_range **)tfind(range, &space->ranges, compare_ranges);
    return found ? *found : NULL;
}

static void insert(struct tm_address_space *space, struct tm_code_range range)
{
    struct tm_code_range *kept = tm_resize(space->pool, NULL, 1, sizeof range);
    *kept = range;
    if (!tsearch(kept, &space->ranges, compare_ranges))
        tm_pool_exhausted(space->pool);
}

static void leave_to_pool(void *range)
{
    (void)range;
}

static void release_tree(void *resource)
{
    struct tm_address_space *space = resource;
    tdestroy(space->ranges, leave_to_pool);
}

static void inherit(const void *node, VISIT visit, void *child)
{
    if (visit == postorder || visit == leaf)
        insert(child, **(const struct tm_code_range *const *)node);
}

struct tm_address_space *tm_address_space_create(struct tm_pool *pool, uint32_t pid,
                                                 const struct tm_address_space *parent)
{
    struct tm_pool *own = tm_pool_child(pool);
    struct tm_address_space *space = TM_NEW(own, struct tm_address_space);
    space->pool = own;
    space->pid = pid;
    space->method_blocks = tm_table_make(own, sizeof(uint64_t), sizeof(struct method_block));
    tm_pool_defer(own, release_tree, space);
    if (parent)
        twalk_r(parent->ranges, inherit, space);
    return space;
}

void tm_address_space_map(struct tm_address_space *space, struct tm_code_range range)
{
    if (range.end <= range.start)
        return;
    space->last_found = NULL;
    for (struct tm_code_range *old; (old = overlapping(space, &range));) {
        struct tm_code_range before = *old, after = *old;
        tdelete(old, &space->ranges, compare_ranges);
        tm_release(space->pool, old);
        before.end = range.start;
        if (before.start < before.end)
            insert(space, before);
        after.file_offset += range.end - after.start;
        after.start = range.end;
        if (after.start < after.end)
            insert(space, after);
    }
    insert(space, range);
}

struct tm_code_range *tm_code_range_at(struct tm_address_space *space, uint64_t address)
{
    struct tm_code_range *range = space->last_found;
    if (range && address >= range->start && address < range->end)
        return range;
    if (address == UINT64_MAX)
        return NULL;
    range = overlapping(space, &(struct tm_code_range){.start = address, .end = address + 1});
    if (range)
        space->last_found = range;
    return range;
}

static void put_method(struct tm_pool *pool, struct method_block *block, const struct tm_method_start *method)
{
    size_t kept = 0;
    TM_EACH(const struct tm_method_start, old, &block->methods) {
        if (old->start + old->size <= method->start || old->start >= method->start + method->size)
            block->methods.at[kept++] = *old;
    }
    block->methods.count = kept;
    TM_PUSH(pool, &block->methods, *method);
}

void tm_address_space_add_method(struct tm_address_space *space, uint64_t start, uint64_t size,
                                 enum tm_method_tier tier, struct tm_span first_bytes)
{
    /* Of a larger method only the start is kept. It has a frame, which is what is assumed of unknown code. */
    struct tm_method_start method = {.start = start,
                                     .size = (uint32_t)TM_MIN(size, LARGEST_METHOD),
                                     .tier = tier,
                                     .has_bytes = first_bytes.size > 0};
    if (start + method.size <= start)
        return;
    if (method.has_bytes)
        memcpy(method.first_bytes, first_bytes.data, TM_MIN(first_bytes.size, sizeof method.first_bytes));
    for (uint64_t number = start / BLOCK_SIZE; number <= (start + method.size - 1) / BLOCK_SIZE; number++)
        put_method(space->pool, tm_table_put(&space->method_blocks, &number), &method);
}

struct tm_method_start *tm_method_around(const struct tm_address_space *space, uint64_t address)
{
    uint64_t number = address / BLOCK_SIZE;
    const struct method_block *block = tm_table_find(&space->method_blocks, &number);
    if (!block)
        return NULL;
    TM_EACH(struct tm_method_start, method, &block->methods) {
        if (address - method->start < method->size)
            return method;
    }
    return NULL;
}
