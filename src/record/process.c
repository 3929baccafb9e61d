#include "record/process.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "base/time_units.h"
#include "io/source.h"

enum { LONGEST_LINE = 4096, LONGEST_FILE = 64 << 20 };
enum { STATE_FIELD = 3, PARENT_FIELD = 4, START_TIME_FIELD = 22 }; /* of /proc/PID/stat, as proc(5) counts them */

const char *tm_running_path(struct tm_pool *pool, uint64_t pid, const char *name)
{
    return tm_format(pool, "/proc/%" PRIu64 "/%s", pid, name);
}

/* Up to `most` bytes, with a zero after them. NULL if the file cannot be opened. */
static char *read_file(struct tm_pool *pool, uint64_t pid, const char *name, size_t most, size_t *size)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_error ignored;
    struct tm_source *source = tm_source_open(scratch, tm_running_path(scratch, pid, name), &ignored);
    char *text = NULL;
    *size = 0;
    if (source) {
        struct tm_span bytes = tm_source_peek(source, most);
        text = tm_copy(pool, bytes.data, bytes.size);
        *size = bytes.size;
    }
    tm_pool_destroy(scratch);
    return text;
}

static const char *read_text(struct tm_pool *pool, uint64_t pid, const char *name)
{
    size_t size;
    return read_file(pool, pid, name, LONGEST_FILE, &size);
}

const char *tm_running_line(struct tm_pool *pool, uint64_t pid, const char *name)
{
    size_t size;
    char *text = read_file(pool, pid, name, LONGEST_LINE, &size);
    for (size_t i = 0; i < size; i++)
        if (!text[i] || text[i] == '\n')
            text[i] = i + 1 < size ? ' ' : '\0';
    return text;
}

tm_strings tm_running_words(struct tm_pool *pool, uint64_t pid)
{
    size_t size;
    const char *line = read_file(pool, pid, "cmdline", LONGEST_FILE, &size);
    tm_strings words = {0};
    for (size_t at = 0; at < size; at += strlen(line + at) + 1)
        TM_PUSH(pool, &words, line + at);
    return words;
}

const char *tm_running_variable(struct tm_pool *pool, uint64_t pid, const char *name)
{
    size_t size;
    const char *variables = read_file(pool, pid, "environ", LONGEST_FILE, &size);
    const char *prefix = tm_format(pool, "%s=", name);
    for (size_t at = 0; at < size; at += strlen(variables + at) + 1)
        if (tm_starts_with(variables + at, prefix))
            return variables + at + strlen(prefix);
    return NULL;
}

const char *tm_running_sockets(struct tm_pool *pool, uint64_t pid)
{
    const char *table = read_text(pool, pid, "net/unix");
    return table && *table ? table : NULL;
}

/* The line NSpid lists a thread's id in each namespace, and the innermost is last. */
static uint64_t own_id_in(struct tm_pool *pool, const char *status, uint64_t id)
{
    static const char label[] = "\nNSpid:";
    const char *line = status ? strstr(status, label) : NULL;
    if (!line)
        return id;
    tm_strings ids = {0};
    line += strlen(label);
    tm_split(pool, tm_copy(pool, line, strcspn(line, "\n")), '\t', &ids);
    return ids.count ? strtoull(ids.at[ids.count - 1], NULL, 10) : id;
}

uint64_t tm_running_own_tid(struct tm_pool *pool, uint64_t pid, uint64_t tid)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    const char *status = read_text(scratch, pid, tm_format(scratch, "task/%" PRIu64 "/status", tid));
    uint64_t own_tid = status && *status ? own_id_in(scratch, status, tid) : 0;
    tm_pool_destroy(scratch);
    return own_tid;
}

bool tm_running_find(struct tm_pool *pool, uint64_t pid, struct tm_running *process)
{
    const char *stat = read_text(pool, pid, "stat");
    const char *name_end = stat ? strrchr(stat, ')') : NULL; /* the name may hold spaces and brackets */
    if (!name_end)
        return false;
    tm_strings from_state = {0};
    tm_split(pool, name_end + 1, ' ', &from_state);
    if (from_state.count <= START_TIME_FIELD - STATE_FIELD || strcmp(from_state.at[0], "Z") == 0)
        return false;
    *process = (struct tm_running){.pid = pid,
                                   .own_pid = own_id_in(pool, read_text(pool, pid, "status"), pid),
                                   .start_time = strtoull(from_state.at[START_TIME_FIELD - STATE_FIELD], NULL, 10),
                                   .parent = strtoull(from_state.at[PARENT_FIELD - STATE_FIELD], NULL, 10),
                                   .is_stopped = strcasecmp(from_state.at[0], "T") == 0};
    return true;
}

bool tm_running_descends_from(struct tm_pool *pool, uint64_t pid, uint64_t ancestor)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_running process;
    while (pid != ancestor && tm_running_find(scratch, pid, &process))
        pid = process.parent;
    tm_pool_destroy(scratch);
    return pid == ancestor;
}

static void close_folder(void *folder)
{
    closedir(folder);
}

tm_running_list tm_running_all(struct tm_pool *pool)
{
    tm_running_list all = {0};
    DIR *folder = opendir("/proc");
    if (!folder)
        return all;
    tm_pool_defer(pool, close_folder, folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_running process;
        uint64_t pid = strtoull(entry->d_name, NULL, 10);
        if (pid && tm_running_find(scratch, pid, &process))
            TM_PUSH(pool, &all, process);
        tm_pool_destroy(scratch);
    }
    TM_SORT(pool, &all, tm_by_u64, NULL);
    return all;
}

int64_t tm_running_age(const struct tm_running *process)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * TM_SECOND + now.tv_nsec - (int64_t)process->start_time * (TM_SECOND / sysconf(_SC_CLK_TCK));
}
