#include "record/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/number.h"
#include "base/time_units.h"

enum { STATE_FIELD = 3, USER_TIME_FIELD = 14 }; /* of `stat`, as proc(5) counts them; the kernel's time follows */
enum { PATH_SIZE = 64 };

bool tm_parse_task_status(const char *line, struct tm_task_status *status)
{
    const char *name = strchr(line, '(');
    const char *field = strrchr(line, ')'); /* the name may hold spaces and brackets */
    if (!name || !field)
        return false;
    snprintf(status->name, sizeof status->name, "%.*s", (int)(field - name - 1), name + 1);
    for (int number = STATE_FIELD; field && number <= USER_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    if (!field)
        return false;
    int64_t tick = TM_SECOND / sysconf(_SC_CLK_TCK);
    char *rest;
    status->user_time = strtoll(field, &rest, 10) * tick;
    status->kernel_time = strtoll(rest, NULL, 10) * tick;
    return true;
}

bool tm_read_task_status(uint32_t pid, uint32_t tid, struct tm_task_status *status)
{
    char path[PATH_SIZE], line[512];
    if (tid)
        snprintf(path, sizeof path, "/proc/%u/task/%u/stat", pid, tid);
    else
        snprintf(path, sizeof path, "/proc/%u/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, line, sizeof line - 1);
    close(fd);
    line[TM_MAX(size, 0)] = '\0';
    return tm_parse_task_status(line, status);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

bool tm_list_threads(struct tm_pool *pool, uint32_t pid, tm_ids *tids)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%u/task", pid);
    tids->count = 0;
    struct tm_pool *scratch = tm_pool_child(pool);
    DIR *folder = opendir(path);
    if (folder)
        tm_pool_defer(scratch, close_folder, folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            TM_PUSH(pool, tids, (uint32_t)strtoul(entry->d_name, NULL, 10));
    tm_pool_destroy(scratch);
    return folder != NULL;
}

int64_t tm_read_cpu_clock(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? time.tv_sec * TM_SECOND + time.tv_nsec : TM_UNKNOWN;
}
