/* support.h: what the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/pool.h"

/* A test that gets a pool of its own. */
#define POOL_TEST(name) \
    static void name##_body(struct tm_pool *pool); \
    static bool name##_work(struct tm_pool *pool, void *context, struct tm_error *error) \
    { \
        name##_body(pool); \
        return true; \
    } \
    static void name(void **state) \
    { \
        struct tm_pool *root = tm_pool_create((size_t)1 << 30); \
        struct tm_error error; \
        assert_true(tm_pool_try(root, name##_work, NULL, &error)); \
        tm_pool_destroy(root); \
    } \
    static void name##_body(struct tm_pool *pool)

/* SplitMix64: a number below `bound`, the same on every machine. */
static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    uint64_t mixed = *seed += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBU;
    return (mixed ^ mixed >> 31) % bound;
}
