/* running.h: the files and the compiled code of a process that runs while it is unwound. Nothing here stops it. */
#pragma once

#include "base/cursor.h"
#include "base/pool.h"

struct tm_running_process {
    struct tm_pool *pool;
    uint32_t pid;
    const char *root; /* a path to its root folder, which outlasts the process; empty if that is denied */
    int memory;       /* /proc/PID/mem, which many systems allow only to a parent or to root; or -1 */
    int code_file;    /* the memory file from which .NET 7 and later map their code; or -1 */
};

struct tm_running_process *tm_running_process_open(struct tm_pool *pool, uint32_t pid);
/* Call it for each mapping of compiled code. True if `code_file` is what is mapped. It needs no more permission than
 * sampling does, and stays readable after the process has ended. */
bool tm_running_process_note_code(struct tm_running_process *process, const char *path);
