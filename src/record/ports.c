#include "record/ports.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "io/spool.h"
#include "record/process.h"

#define LONGEST_STARTUP INT64_C(3000000000) /* in nanoseconds */
enum { RETRY_MS = 20 };

/* How sure it is that a file is the process's socket. A start time can differ from the one in the name: it is 0 there
 * if the runtime had no /proc, and a time namespace shifts it. */
enum standing {
    NOT_ITS_OWN,
    UNPROVEN,
    BOUND, /* something holds it open */
    HAS_START_TIME,
};

struct candidate {
    const char *path;
    enum standing standing;
    time_t made;
};

struct search {
    struct tm_pool *pool;
    struct tm_running process;
    const tm_running_list *everyone;
    struct candidate best;
    const char *stale; /* a socket with the process's id that nothing holds open, or NULL */
};

static const char *name_prefix(const struct search *search)
{
    return tm_format(search->pool, "dotnet-diagnostic-%" PRIu64 "-", search->process.own_pid);
}

/* Containers that share a folder can have processes with the same id. */
static bool is_a_namesakes(const struct search *search, uint64_t start_time)
{
    TM_EACH(const struct tm_running, other, search->everyone)
        if (other->own_pid == search->process.own_pid && other->start_time == start_time)
            return true;
    return false;
}

static enum standing judge(struct search *search, const char *path, const struct stat *file)
{
    const char *name = tm_base_name(path);
    uint64_t start_time = strtoull(name + strlen(name_prefix(search)), NULL, 10);
    if (start_time == search->process.start_time)
        return HAS_START_TIME;
    if (is_a_namesakes(search, start_time))
        return NOT_ITS_OWN;
    const char *sockets = S_ISSOCK(file->st_mode) ? tm_running_sockets(search->pool, search->process.pid) : NULL;
    if (!sockets)
        return UNPROVEN;
    if (strstr(sockets, tm_format(search->pool, "%s\n", name)))
        return BOUND;
    search->stale = path;
    return NOT_ITS_OWN;
}

static void release_glob(void *found)
{
    globfree(found);
}

/* Links are passed over, since one in a container would lead to a file of the host. */
static void search_folder(struct search *search, const char *folder)
{
    struct tm_text pattern = {.pool = search->pool};
    for (const char *at = folder; *at; at++)
        tm_putf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    tm_putf(&pattern, "%s%s*-socket", tm_ends_with(folder, "/") ? "" : "/", name_prefix(search));
    glob_t *found = TM_NEW(search->pool, glob_t);
    glob(tm_text_string(&pattern), 0, NULL, found);
    tm_pool_defer(search->pool, release_glob, found);
    for (size_t i = 0; i < found->gl_pathc; i++) {
        const char *path = found->gl_pathv[i];
        struct stat file;
        if (lstat(path, &file) != 0 || S_ISLNK(file.st_mode))
            continue;
        struct candidate next = {.path = path, .standing = judge(search, path, &file), .made = file.st_mtime};
        bool is_newer = next.standing == search->best.standing && next.made > search->best.made;
        if (next.standing != NOT_ITS_OWN && (next.standing > search->best.standing || is_newer))
            search->best = next;
    }
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* The process's temporary folder, by a path that leads there from here. */
static const char *folder_of(struct tm_pool *pool, uint64_t pid)
{
    const char *folder = tm_running_variable(pool, pid, "TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    if (*folder != '/')
        return tm_running_path(pool, pid, tm_format(pool, "cwd/%s", folder));
    const char *through_root = tm_running_path(pool, pid, tm_format(pool, "root%s", folder));
    return is_same_file(through_root, folder) ? folder : through_root;
}

static struct search search_for(struct tm_pool *pool, struct tm_running process, const tm_running_list *everyone)
{
    struct search search = {.pool = pool, .process = process, .everyone = everyone};
    search_folder(&search, folder_of(pool, process.pid));
    /* This serves where the process's environment or root may not be read. */
    if (search.best.standing != HAS_START_TIME && process.own_pid == process.pid)
        search_folder(&search, tm_temporary_folder());
    return search;
}

tm_diagnostic_ports tm_find_ports(struct tm_pool *pool)
{
    tm_diagnostic_ports ports = {0};
    tm_running_list everyone = tm_running_all(pool);
    TM_EACH(const struct tm_running, process, &everyone) {
        struct tm_pool *scratch = tm_pool_child(pool);
        const char *path = search_for(scratch, *process, &everyone).best.path;
        if (path)
            TM_PUSH(pool, &ports, (struct tm_diagnostic_port){.pid = process->pid, .path = tm_copy_string(pool, path)});
        tm_pool_destroy(scratch);
    }
    return ports;
}

uint64_t tm_find_port_owner(struct tm_pool *pool, const char *path)
{
    tm_diagnostic_ports ports = tm_find_ports(pool);
    TM_EACH(const struct tm_diagnostic_port, port, &ports)
        if (is_same_file(port->path, path))
            return port->pid;
    return 0;
}

static void explain_absence(const struct search *search, struct tm_error *error)
{
    uint64_t pid = search->process.pid;
    if (access(tm_running_path(search->pool, pid, "root"), F_OK) != 0 && errno == EACCES)
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "has no diagnostics socket in %s, and its own folders may not be read; run tracemill as the "
                     "user of that process, or as root with CAP_SYS_PTRACE",
                     tm_temporary_folder());
    else if (search->stale)
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "has no diagnostics socket; %s was left by an earlier process with that id. `tracemill watch` "
                     "lists the .NET processes",
                     search->stale);
    else
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "has no diagnostics socket in %s; it may not be .NET, or run with DOTNET_EnableDiagnostics=0. "
                     "`tracemill watch` lists the .NET processes, and --socket PATH takes a socket that is elsewhere",
                     folder_of(search->pool, pid));
}

const char *tm_find_port(struct tm_pool *pool, uint64_t pid, struct tm_error *error)
{
    tm_running_list everyone = tm_running_all(pool);
    struct tm_running process;
    while (tm_running_find(pool, pid, &process)) {
        struct search search = search_for(pool, process, &everyone);
        if (search.best.path)
            return search.best.path;
        int64_t age = tm_running_age(&process);
        if (age < 0 || age >= LONGEST_STARTUP) {
            explain_absence(&search, error);
            return NULL;
        }
        poll(NULL, 0, RETRY_MS);
    }
    tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET, "is not running; `tracemill watch` lists the .NET processes");
    return NULL;
}
