/* files.h: finds the very file that a process had mapped, on this machine, and only when its tables are needed. */
#pragma once

#include "symbols/library.h"
#include "unwind/running.h"
#include "unwind/tables.h"
#include "unwind/unwinder.h"

struct tm_unwind_files;

struct tm_unwind_file {
    const char *path;
    const char *build_id; /* in hex; empty if unknown */
    uint64_t inode, inode_generation;
    uint64_t misses; /* samples that needed its tables in vain */
    bool was_searched;
    struct tm_unwind_tables *tables;
    struct tm_ready_to_run *assembly; /* NULL until it is needed */
};

struct tm_unwind_files *tm_unwind_files_create(struct tm_pool *pool, enum tm_unwind_machine machine,
                                               const tm_strings *symbol_paths, struct tm_notes *notes);
/* All mappings of one file share the result, which lives as long as the pool. */
struct tm_unwind_file *tm_unwind_file_of(struct tm_unwind_files *files, const struct tm_unwind_mapping *mapping);
/* NULL if no file matches, or if it has none. `process` is the one that has it mapped, or NULL if that does not run. */
struct tm_unwind_tables *tm_unwind_file_tables(struct tm_unwind_files *files, struct tm_unwind_file *file,
                                               const struct tm_running_process *process);
void tm_unwind_files_use_input(struct tm_unwind_files *files, struct tm_input *input, bool may_open_members);

/* Offers the file at the recorded path, if that is still the recorded inode. It gets a child of the pool of `files`. */
void tm_unwind_file_offer_same_inode(struct tm_unwind_files *files, const struct tm_unwind_file *file,
                                     const struct tm_running_process *process, tm_region_taker *take, void *context);
struct tm_pool *tm_unwind_files_pool(const struct tm_unwind_files *files);
struct tm_symbol_library *tm_unwind_files_library(const struct tm_unwind_files *files);
