#include "base/vec.h"

void *tm_vec_grow(struct tm_pool *pool, void *items, size_t *capacity, size_t needed, size_t size)
{
    size_t grown = TM_MAX(needed, *capacity + *capacity / 2 + 8);
    items = tm_resize(pool, items, grown, size);
    *capacity = grown;
    return items;
}

struct sorter {
    size_t size;
    int (*compare)(const void *, const void *, void *);
    void *context;
    char *spare;
};

/* The commonest items are ids and numbers, which a constant size copies without a call. */
static void copy_item(char *to, const char *from, size_t size)
{
    if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else
        memcpy(to, from, size);
}

/* A merge sort that is linear on sorted input, which events nearly are. The C library's is not promised to be stable.
 */
static void merge_sort(const struct sorter *sorter, char *items, size_t count)
{
    if (count < 2)
        return;
    size_t size = sorter->size, half = count / 2;
    char *right = items + half * size, *end = items + count * size;
    merge_sort(sorter, items, half);
    merge_sort(sorter, right, count - half);
    if (sorter->compare(right - size, right, sorter->context) <= 0)
        return;
    char *left = memcpy(sorter->spare, items, half * size), *left_end = left + half * size;
    for (; left < left_end && right < end; items += size) {
        char **from = sorter->compare(left, right, sorter->context) <= 0 ? &left : &right;
        copy_item(items, *from, size);
        *from += size;
    }
    memcpy(items, left, (size_t)(left_end - left));
}

void tm_sort(struct tm_pool *pool, void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context)
{
    if (count < 2)
        return;
    struct sorter sorter = {size, compare, context, tm_resize(pool, NULL, count / 2, size)};
    merge_sort(&sorter, items, count);
    tm_release(pool, sorter.spare);
}

size_t tm_count_up_to(const void *items, size_t count, size_t size, uint64_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (*(const uint64_t *)((const char *)items + middle * size) <= key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

int tm_by_u64(const void *left, const void *right, void *unused)
{
    return TM_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

int tm_by_i64(const void *left, const void *right, void *unused)
{
    return TM_COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

int tm_by_string(const void *left, const void *right, void *unused)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}
