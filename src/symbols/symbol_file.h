/* symbol_file.h: one interface to every kind of file that names addresses.
 * A file lives in the pool that opened it, and reads its region lazily, so that must stay open as long.
 * Opening is cheap and gives NULL on failure. Damage that is met later costs names, and is kept in `damage`. */
#pragma once

#include "base/notes.h"
#include "io/source.h"
#include "symbols/jit_code.h"

/* All text is valid UTF-8, and lives as long as the file. */
struct tm_symbol {
    const char *name; /* NULL if the file has only lines; C++ is undecorated and has no arguments */
    const char *file; /* or NULL */
    uint32_t line;
    /* The function that was inlined here, or NULL. `file` and `line` are then those of its call. */
    const struct tm_symbol *inlined;
    const char *kernel_module; /* that a kallsyms file gives for it, or NULL */
    uint64_t start, size;      /* ELF and kallsyms only: of the function `name` */
};

typedef void tm_symbol_visitor(void *context, uint64_t address, const char *name);

struct tm_symbol_file {
    const char *id; /* compared with a request's, in any case; empty if the format has none */
    /* `out` starts zeroed. False if nothing is known of the address. */
    bool (*find)(struct tm_symbol_file *file, uint64_t address, struct tm_symbol *out);
    /* ELF only: the address that the program headers give to an offset in the file. */
    uint64_t (*address_of_offset)(struct tm_symbol_file *file, uint64_t offset);
    /* ELF and kallsyms only: visits every symbol, of data too. A name is as it stands in the file, and may not be
     * UTF-8. */
    void (*each_symbol)(struct tm_symbol_file *file, tm_symbol_visitor *visit, void *context);
    /* Maps and jitdumps only: reads the whole file, once. */
    struct tm_jit_code *(*jit_code)(struct tm_symbol_file *file);
    bool has_lines;
    struct tm_error damage;
};

/* The `find` of a file that has `jit_code`. It gives the code that came last. */
bool tm_find_in_jit_code(struct tm_symbol_file *file, uint64_t address, struct tm_symbol *out);

typedef struct tm_symbol_file *tm_symbol_opener(struct tm_pool *pool, struct tm_region region, struct tm_error *error);

/* A Windows PDB. The id is as tm_pdb_key writes it, and an address is an RVA. */
tm_symbol_opener tm_pdb_open;
/* A portable PDB, or an assembly that embeds one; TM_ERROR_MISSING for an assembly that does not.
 * The id is tm_pdb_key with age 0xFFFFFFFF. An address is a method's token << 32 | an IL offset. */
tm_symbol_opener tm_portable_pdb_open;
/* The lines of managed code, from a portable or a Windows PDB. The id is the format's own; addresses are as above. */
tm_symbol_opener tm_managed_pdb_open;
/* The id is the build id in hex, and an address is a virtual one of the file. */
tm_symbol_opener tm_elf_open;
/* perf-PID.map, whose addresses are absolute, or a ReadyToRun map, whose are RVAs and whose id is its signature in hex.
 * Names are as they stand in the file. */
tm_symbol_opener tm_map_file_open;
/* jit-PID.dump, whose addresses are absolute. `find` gives the code that came last. */
tm_symbol_opener tm_jitdump_open;
/* Code that was loaded, or moved to `start`. The spans hold only during the visit. */
struct tm_jitdump_record {
    uint64_t time, start, size, index; /* A move has the index of its load. */
    bool is_move;
    struct tm_span name, first_bytes; /* of a load */
};
typedef void tm_jitdump_visitor(void *context, const struct tm_jitdump_record *record);
/* Reads a file that tm_jitdump_open gave from start to end, and keeps nothing of it. */
void tm_jitdump_each_record(struct tm_symbol_file *file, tm_jitdump_visitor *visit, void *context);
/* A copy of /proc/kallsyms, whose addresses are those of one boot. Both read it whole. */
tm_symbol_opener tm_kallsyms_open;
struct tm_symbol_file *tm_kallsyms_read(struct tm_pool *pool, struct tm_source *source, struct tm_error *error);
