/* vec.h: growable arrays. A zeroed one is empty. Growth moves the items; always pass the same pool. */
#pragma once

#include <string.h>

#include "base/pool.h"

#define TM_VEC(type) \
    struct { \
        type *at; \
        size_t count, capacity; \
    }

typedef TM_VEC(uint32_t) tm_ids;
typedef TM_VEC(const char *) tm_strings;

void *tm_vec_grow(struct tm_pool *pool, void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

/* Makes room for `needed` items in all. */
#define TM_RESERVE(pool, vec, needed) \
    ((vec)->at && (needed) <= (vec)->capacity \
         ? (void)0 \
         : (void)((vec)->at = tm_vec_grow(pool, (vec)->at, &(vec)->capacity, needed, sizeof(*(vec)->at))))

/* The value may read `vec`, but not grow it. */
#define TM_PUSH(pool, vec, ...) \
    do { \
        TM_RESERVE(pool, vec, (vec)->count + 1); \
        (vec)->at[(vec)->count] = __VA_ARGS__; \
        (vec)->count++; \
    } while (0)

/* Adds zeroed items until `index` is valid. */
#define TM_COVER(pool, vec, index) \
    do { \
        size_t needed_ = (size_t)(index) + 1; \
        if (!(vec)->at || (vec)->count < needed_) { \
            TM_RESERVE(pool, vec, needed_); \
            memset((vec)->at + (vec)->count, 0, (needed_ - (vec)->count) * sizeof(*(vec)->at)); \
            (vec)->count = needed_; \
        } \
    } while (0)

/* The body must not grow `vec`. */
#define TM_EACH(type, item, vec) for (type *item = (vec)->at; item && item < (vec)->at + (vec)->count; item++)

/* Stable. `compare` gets two items and `context`. */
void tm_sort(struct tm_pool *pool, void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context);
#define TM_SORT(pool, vec, compare, context) \
    tm_sort(pool, (vec)->at, (vec)->count, sizeof(*(vec)->at), compare, context)

/* In items that are sorted by the uint64_t that each starts with: how many have one that is at most `key`. */
size_t tm_count_up_to(const void *items, size_t count, size_t size, uint64_t key);
#define TM_COUNT_UP_TO(vec, key) tm_count_up_to((vec)->at, (vec)->count, sizeof(*(vec)->at), key)
/* Comparisons for tm_sort: by the uint64_t or int64_t that an item starts with, and of `const char *` items. */
int tm_by_u64(const void *left, const void *right, void *unused);
int tm_by_i64(const void *left, const void *right, void *unused);
int tm_by_string(const void *left, const void *right, void *unused);

#define TM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TM_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define TM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TM_MAX(a, b) ((a) > (b) ? (a) : (b))
