/* radix_sort.h: sorts without comparing, which is several times faster than tm_sort for thousands of items in no order.
 */
#pragma once

#include <stdint.h>

#include "base/pool.h"

/* Stable, by the uint64_t that each item starts with. */
void tm_radix_sort(struct tm_pool *pool, void *items, uint32_t count, size_t size);
