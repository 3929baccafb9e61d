#include "unwind/address_space.h"

enum { BLOCK_SIZE = 1024, LARGEST_METHOD = 256 * BLOCK_SIZE };

/* The methods that reach into one block of addresses. They do not overlap. */
struct method_block {
    uint64_t number;
    TM_VEC(struct tm_method_start) methods;
};

struct tm_address_space *tm_address_space_create(struct tm_pool *pool, uint32_t pid,
                                                 const struct tm_address_space *parent)
{
    struct tm_pool *own = tm_pool_child(pool);
    struct tm_address_space *space = TM_NEW(own, struct tm_address_space);
    space->pool = own;
    space->pid = pid;
    space->method_blocks = tm_table_make(own, sizeof(uint64_t), sizeof(struct method_block));
    for (size_t i = 0; parent && i < parent->ranges.count; i++)
        TM_PUSH(own, &space->ranges, parent->ranges.at[i]);
    return space;
}

void tm_address_space_map(struct tm_address_space *space, struct tm_code_range range)
{
    if (range.end <= range.start)
        return;
    TM_RESERVE(space->pool, &space->ranges, space->ranges.count + 2);
    struct tm_code_range *ranges = space->ranges.at;
    size_t first = TM_COUNT_UP_TO(&space->ranges, range.start), end = TM_COUNT_UP_TO(&space->ranges, range.end - 1);
    if (first && ranges[first - 1].end > range.start)
        first--;
    /* The ranges from `first` to `end` give way to the new one, and to what sticks out on either side of it. */
    struct tm_code_range pieces[3];
    size_t count = 0;
    if (first < end && ranges[first].start < range.start) {
        pieces[count] = ranges[first];
        pieces[count++].end = range.start;
    }
    pieces[count++] = range;
    if (first < end && ranges[end - 1].end > range.end) {
        struct tm_code_range rest = ranges[end - 1];
        rest.file_offset += range.end - rest.start;
        rest.start = range.end;
        pieces[count++] = rest;
    }
    size_t following = space->ranges.count - end;
    memmove(ranges + first + count, ranges + end, following * sizeof *ranges);
    memcpy(ranges + first, pieces, count * sizeof *ranges);
    space->ranges.count = first + count + following;
}

const struct tm_code_range *tm_code_range_at(const struct tm_address_space *space, uint64_t address)
{
    size_t count = TM_COUNT_UP_TO(&space->ranges, address);
    return count && address < space->ranges.at[count - 1].end ? &space->ranges.at[count - 1] : NULL;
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
                                 struct tm_span first_bytes)
{
    /* Of a larger method only the start is kept. It has a frame, which is what is assumed of unknown code. */
    struct tm_method_start method = {.start = start, .size = (uint32_t)TM_MIN(size, LARGEST_METHOD)};
    if (!first_bytes.size || start + method.size <= start)
        return;
    memcpy(method.first_bytes, first_bytes.data, TM_MIN(first_bytes.size, sizeof method.first_bytes));
    for (uint64_t number = start / BLOCK_SIZE; number <= (start + method.size - 1) / BLOCK_SIZE; number++)
        put_method(space->pool, tm_table_put(&space->method_blocks, &number), &method);
}

const struct tm_method_start *tm_method_around(const struct tm_address_space *space, uint64_t address)
{
    uint64_t number = address / BLOCK_SIZE;
    const struct method_block *block = tm_table_find(&space->method_blocks, &number);
    if (!block)
        return NULL;
    TM_EACH(const struct tm_method_start, method, &block->methods) {
        if (address - method->start < method->size)
            return method;
    }
    return NULL;
}
