#include "base/radix_sort.h"

#include <string.h>

enum { DIGIT_BITS = 10, DIGITS = 1 << DIGIT_BITS };

struct keyed_items {
    char *at;
    size_t count, size;
};

static uint64_t key_at(struct keyed_items items, size_t index)
{
    return *(const uint64_t *)(items.at + index * items.size);
}

/* Copies the items' indexes in `from` to `to`, in the order of the digit that starts at bit `shift` of their keys. */
static void order_by_digit(struct keyed_items items, unsigned shift, const uint32_t *from, uint32_t *to)
{
    uint32_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < items.count; i++)
        starts[(key_at(items, i) >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < items.count; i++)
        to[starts[(key_at(items, from[i]) >> shift) % DIGITS]++] = from[i];
}

/* Moves item `order[i]` to place i, a cycle at a time. `held` has room for one item. */
static void put_in_order(struct keyed_items items, uint32_t *order, char *held)
{
    for (uint32_t first = 0; first < items.count; first++) {
        if (order[first] == first)
            continue;
        memcpy(held, items.at + first * items.size, items.size);
        for (uint32_t place = first; order[place] != place;) {
            uint32_t source = order[place];
            memcpy(items.at + place * items.size, source == first ? held : items.at + source * items.size, items.size);
            order[place] = place;
            place = source;
        }
    }
}

void tm_radix_sort(struct tm_pool *pool, void *items, uint32_t count, size_t size)
{
    if (count < 2)
        return;
    struct keyed_items keyed = {.at = items, .count = count, .size = size};
    uint32_t *order = tm_resize(pool, NULL, count, sizeof *order), *spare = tm_resize(pool, NULL, count, sizeof *spare);
    uint64_t varying_bits = 0;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
        varying_bits |= key_at(keyed, i) ^ key_at(keyed, 0);
    }
    while (varying_bits) {
        unsigned shift = (unsigned)__builtin_ctzll(varying_bits);
        order_by_digit(keyed, shift, order, spare);
        varying_bits &= ~((uint64_t)(DIGITS - 1) << shift);
        uint32_t *sorted = spare;
        spare = order;
        order = sorted;
    }
    spare = tm_resize(pool, spare, 1, size);
    put_in_order(keyed, order, (char *)spare);
    tm_release(pool, spare);
    tm_release(pool, order);
}
