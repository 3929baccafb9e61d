#include "unwind/running.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "io/source.h"

static const char CODE_FILE[] = "/memfd:doublemapper";

static int open_in_proc(const struct tm_running_process *process, const char *name, int flags)
{
    int fd = open(tm_format(process->pool, "/proc/%u/%s", process->pid, name), flags | O_CLOEXEC);
    if (fd >= 0)
        tm_close_with(process->pool, fd);
    return fd;
}

struct tm_running_process *tm_running_process_open(struct tm_pool *pool, uint32_t pid)
{
    struct tm_running_process *process = TM_NEW(pool, struct tm_running_process);
    *process = (struct tm_running_process){.pool = pool, .pid = pid, .code_file = -1};
    int root = open_in_proc(process, "root", O_PATH | O_DIRECTORY);
    process->root = root < 0 ? "" : tm_format(pool, "/proc/self/fd/%d", root);
    process->memory = open_in_proc(process, "mem", O_RDONLY);
    return process;
}

static int open_code_file(uint32_t pid)
{
    char path[sizeof "/proc/4294967295/fd"];
    snprintf(path, sizeof path, "/proc/%u/fd", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return -1;
    int fd = -1;
    for (const struct dirent *entry; fd < 0 && (entry = readdir(folder));) {
        char target[sizeof CODE_FILE] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 && strcmp(target, CODE_FILE) == 0)
            fd = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    closedir(folder);
    return fd;
}

bool tm_running_process_note_code(struct tm_running_process *process, const char *path)
{
    if (!tm_starts_with(path, CODE_FILE))
        return false;
    if (process->code_file < 0) {
        process->code_file = open_code_file(process->pid);
        if (process->code_file >= 0)
            tm_close_with(process->pool, process->code_file);
    }
    return process->code_file >= 0;
}
