/* code.h: the methods, modules and images that a trace tells of. Names stay undecoded until a stack hits them. */
#pragma once

#include "base/table.h"
#include "base/text.h"
#include "event/event.h"
#include "symbols/code_map.h"

/* The process whose code serves every process. */
#define TM_EVERY_PROCESS ((struct tm_process_id){0})

/* A copy of an event's payload. */
struct tm_code_record {
    uint32_t size;
    uint8_t kind, pointer_size;
    uint8_t payload[];
};

/* A file that is mapped into a process. */
struct tm_image {
    const struct tm_image_identity *identity; /* once it was asked for */
    int64_t logged;                           /* the time of its event */
    bool timely;                              /* it was not there before that */
    const char *path, *module;
    uint64_t base, file_offset;
    uint64_t metadata;                /* the id of its ProcessMappingMetadata, or 0 */
    const char *build_id;             /* in lower-case hexadecimal, where the mapping itself has one; else NULL */
    uint64_t inode, inode_generation; /* 0 if unknown */
    bool is_kernel;
};

struct tm_mapping_owner {
    uint64_t mapping;
    struct tm_process_id process;
};

struct tm_jit_assembly {
    struct tm_process_id process;
    const char *name;
};

struct tm_code {
    struct tm_code_map methods;          /* to tm_code_record */
    struct tm_code_map modules;          /* to tm_code_record; a module's id stands for an address */
    struct tm_code_map images;           /* to tm_image */
    struct tm_code_map jit_memory;       /* to nothing: mappings for compiled code, which have no file */
    struct tm_code_map pdbs;             /* to tm_code_record, by the image's base */
    struct tm_code_map il_maps;          /* to tm_code_record, by tm_il_map_key */
    struct tm_code_map mapping_metadata; /* to tm_code_record, by its id */
    struct tm_code_map aot_images;       /* to tm_aot_program, once those are named */
    struct tm_table mapping_owners;
    TM_VEC(struct tm_aot_program) aot_programs;
    struct tm_symbol_library *jitdumps;            /* for use during the pass; may be NULL */
    struct tm_jit_process *jit_processes;          /* by process; jit_files.c makes them after the pass */
    TM_VEC(struct tm_jit_assembly) jit_assemblies; /* see jit_programs.h */
};

void tm_code_init(struct tm_code *code, struct tm_pool *pool);

/* `perf inject --jit` replaces a runtime's memory by such an image for each method. */
static inline bool tm_is_injected_image(const struct tm_image *image)
{
    return tm_starts_with(image->module, "jitted-");
}

/* Each compiled version of a method has a map of its own. Methods' ids are addresses, whose top bits are free. */
static inline uint64_t tm_il_map_key(uint64_t method, uint64_t version)
{
    return method ^ version << 48;
}

/* An event to give to a payload's view. */
static inline struct tm_event tm_code_record_event(const struct tm_code_record *record)
{
    return (struct tm_event){.payload = {record->payload, record->size}, .pointer_size = record->pointer_size};
}
