/* elf_handle.h: an ELF file as libelf has it, for its symbols and for its unwind tables. */
#pragma once

#include <gelf.h>

#include "base/vec.h"
#include "io/source.h"

struct tm_elf_handle {
    Elf *elf;
    GElf_Ehdr header;
    const char *build_id;       /* in hex; empty if it has none */
    TM_VEC(GElf_Phdr) segments; /* those that are loaded */
    Elf_Scn *symbols;           /* the fullest table, or NULL */
    bool has_sections;          /* Their headers are there, and whole. */
    bool has_debug_line, has_debug_frame;
};

/* It lives as long as `pool`, and reads `region` lazily. NULL on failure. */
struct tm_elf_handle *tm_elf_handle_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error);
/* Of an image in memory, which is copied. NULL if it is no ELF file. */
struct tm_elf_handle *tm_elf_handle_of_bytes(struct tm_pool *pool, const void *bytes, size_t size);
/* The address of the code at `offset` in the file. False if no executable segment has that offset. */
bool tm_elf_code_address(const struct tm_elf_handle *handle, uint64_t offset, uint64_t *address);
