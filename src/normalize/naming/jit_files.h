/* jit_files.h: the jitdump and the perf map of a process. Their names have only its id, which other processes have had
 * too, so a file is used only if what it says agrees with the recording. */
#pragma once

#include "normalize/session/session.h"
#include "symbols/library.h"

struct tm_jit_files {
    const struct tm_found_symbols *dump, *map; /* NULL if they were not looked for */
    int64_t dump_origin;                       /* the time in the jitdump at which the trace starts */
};

struct tm_jit_hit {
    const char *name; /* as it stands in the file; NULL if neither has the address */
    const struct tm_found_symbols *symbols;
    int64_t from, until; /* when the answer holds; `until` is left out */
};

/* Call after the pass. The answer lives as long as the session. */
const struct tm_jit_files *tm_jit_files_of(struct tm_session *session, struct tm_symbol_library *library,
                                           struct tm_process_id process);
struct tm_jit_hit tm_jit_find(struct tm_symbol_library *library, const struct tm_jit_files *files, uint64_t address,
                              int64_t time);
/* The time in a jitdump at which the trace starts. The process mapped the file at `mapped`, or 0 if it is unknown. */
int64_t tm_jitdump_origin(const struct tm_trace_header *header, const struct tm_jit_code *code, int64_t mapped);
/* What to do about the processes that have compiled code and no file that names it; NULL if there are none.
 * It also lists in the summary which files were used, and which those processes lack. */
const char *tm_jit_advice(struct tm_session *session, struct tm_symbol_library *library);
