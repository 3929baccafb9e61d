/* heap.h: what fills a heap. */
#pragma once

#include "model/profile.h"

/* A type of a managed heap, or a frame that allocations on a native heap cross. */
struct tm_heap_part {
    uint32_t name; /* a text of the tree; that of a type starts with TM_TYPE_MARK */
    int64_t allocations, bytes;
};

struct tm_heap_contents {
    bool is_managed;
    int64_t allocations, bytes, stacks;
    /* Holds tm_heap_part. Types are sorted by their bytes, and frames by their allocations. */
    struct tm_table parts;
};

/* `heap` is a profile of the kind `heap`. */
struct tm_heap_contents tm_heap_contents_of(struct tm_pool *pool, const struct tm_profile *heap);
/* Returns the id of the process whose heap it is, or UINT32_MAX if that is unknown. */
uint32_t tm_heap_pid(const struct tm_profile *heap);
