/* library.h: finds, checks and opens symbol files, each once and only when asked. */
#pragma once

#include "io/input.h"
#include "symbols/store.h"
#include "symbols/symbol_file.h"

struct tm_symbol_library;

/* It holds as long as the library. */
struct tm_found_symbols {
    struct tm_symbol_file *file; /* NULL if none matches */
    const char *where, *why;     /* where it was found; else why not */
    bool was_refused;            /* There was a file of that name, and `why` tells of it. */
};

/* Looks among the members of `input`, then in `paths`, then where the trace says that the files were.
 * `input` may be NULL if no request has a check. */
struct tm_symbol_library *tm_library_create(struct tm_pool *pool, const tm_strings *paths, struct tm_input *input,
                                            struct tm_notes *notes);
/* Gives the paths of files that came with the trace. They are tried by name, after its members and before `paths`. */
void tm_library_add_files(struct tm_symbol_library *library, tm_strings files);
/* Later searches do not touch the members of the input. */
void tm_library_leave_archive(struct tm_symbol_library *library);
/* For the ELF file that was at `path`. It is looked for there too, and among the installed debug files. */
struct tm_symbol_request tm_elf_request(struct tm_pool *pool, const char *path, const char *build_id);
/* For the perf map or the jitdump of a process, which may lie beside the recording. */
struct tm_symbol_request tm_jit_request(struct tm_pool *pool, enum tm_symbol_kind kind, uint32_t pid);
const struct tm_found_symbols *tm_library_find(struct tm_symbol_library *library,
                                               const struct tm_symbol_request *request);
/* It takes `pool`, which keeps `region` open, and destroys it unless it needs the region later. True ends the search.
 */
typedef bool tm_region_taker(void *context, struct tm_pool *pool, struct tm_region region);
/* For a caller that reads and judges the files itself. It looks where tm_library_find does, and remembers nothing.
 * Each file gets a new child of `parent`. */
void tm_library_offer(struct tm_symbol_library *library, struct tm_pool *parent,
                      const struct tm_symbol_request *request, tm_region_taker *take, void *context);
/* Offers only the file at `path`, which may be anything. True if `take` ended the search. */
bool tm_library_offer_path(struct tm_symbol_library *library, struct tm_pool *parent, const char *path,
                           tm_region_taker *take, void *context);
/* Clears `out` first, and warns of damage. */
bool tm_library_look_up(struct tm_symbol_library *library, const struct tm_found_symbols *found, uint64_t address,
                        struct tm_symbol *out);
