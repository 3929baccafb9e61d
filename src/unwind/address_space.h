/* address_space.h: the code that one process has now: its executable mappings, and its managed methods. */
#pragma once

#include "base/table.h"
#include "unwind/files.h"
#include "unwind/running.h"

struct tm_code_range {
    uint64_t start, end, file_offset;
    struct tm_unwind_file *file; /* NULL for code that a runtime compiled */
    bool is_managed;
    bool is_in_code_file; /* of the running process */
};

struct tm_method_start {
    uint64_t start;
    uint32_t size;
    enum tm_method_tier tier; /* It matters only where the bytes are missing. */
    bool has_bytes, was_read;
    bool was_seen_with_frame;
    uint8_t first_bytes[TM_PROLOGUE_SIZE];
};

struct tm_address_space {
    struct tm_pool *pool; /* Destroying it frees the address space. */
    void *ranges;         /* a tree of <search.h>; they do not overlap */
    struct tm_code_range *last_found;
    struct tm_table method_blocks;
    uint32_t pid;
    struct tm_running_process *running; /* NULL for a process of a recording */
    const char *jitdump;                /* the path of the one that the process mapped, or NULL */
    struct tm_jit_sources *jit_files;   /* NULL until it is needed */
};

/* It has the mappings of `parent`, which may be NULL. */
struct tm_address_space *tm_address_space_create(struct tm_pool *pool, uint32_t pid,
                                                 const struct tm_address_space *parent);
void tm_address_space_map(struct tm_address_space *space, struct tm_code_range range);
/* `first_bytes` may be empty. */
void tm_address_space_add_method(struct tm_address_space *space, uint64_t start, uint64_t size,
                                 enum tm_method_tier tier, struct tm_span first_bytes);
/* These give NULL if nothing is known to be there. Their results hold until the next change. */
struct tm_code_range *tm_code_range_at(struct tm_address_space *space, uint64_t address);
struct tm_method_start *tm_method_around(const struct tm_address_space *space, uint64_t address);
