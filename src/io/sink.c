#include "io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/inputs_read.h"
#include "io/source.h"
#include "io/spool.h"

enum { BUFFER_SIZE = 128 * 1024 };

enum placement {
    DIRECT,
    UNNAMED, /* in the output's folder */
    SPOOLED, /* where that file system has no unnamed files */
};

struct tm_sink {
    struct tm_text text; /* first, so that `drain` finds the sink */
    const char *path, *target, *folder;
    enum placement placement;
    int fd, failure;
    mode_t mode; /* of the file that is replaced, or 0 */
    bool spares_inputs, is_shared;
    uint64_t size;
    struct tm_packer *packer; /* or NULL */
};

enum tm_packing tm_packing_of(const char *path)
{
    if (tm_ends_with(path, ".gz"))
        return TM_PACK_GZIP;
    if (tm_ends_with(path, ".zst"))
        return TM_PACK_ZSTD;
    return TM_PACK_NONE;
}

static void emit(void *context, const void *data, size_t size)
{
    struct tm_sink *sink = context;
    if (!sink->failure && !tm_write_all(sink->fd, data, size))
        sink->failure = errno;
}

static void pass_on(struct tm_sink *sink, bool last)
{
    sink->size += sink->text.size;
    if (!sink->packer)
        emit(sink, sink->text.data, sink->text.size);
    else if (last)
        tm_packer_finish(sink->packer, &sink->text);
    else
        tm_packer_add(sink->packer, &sink->text);
    sink->text.size = 0;
    if (!sink->text.data)
        sink->text.data = tm_vec_grow(sink->text.pool, NULL, &sink->text.capacity, BUFFER_SIZE, 1);
}

static void drain(struct tm_text *text)
{
    pass_on((struct tm_sink *)text, false);
}

static const char *advice_for(int cause)
{
    switch (cause) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "make room, or choose another place with -o";
    case EPIPE:
        return "its reader went away";
    default:
        return "choose another place with -o";
    }
}

static bool fail_to_write(const char *path, int cause, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot write %s: %s; %s",
                   strcmp(path, "-") ? path : "standard output", strerror(cause), advice_for(cause));
}

static bool open_target(struct tm_pool *pool, struct tm_sink *sink, struct tm_error *error)
{
    if (strcmp(sink->path, "-") == 0 || strcmp(sink->path, "/dev/stdout") == 0) {
        sink->fd = STDOUT_FILENO;
        return true;
    }
    struct stat status;
    bool exists = stat(sink->path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        sink->fd = open(sink->path, O_WRONLY | O_CLOEXEC);
    } else {
        char resolved[PATH_MAX];
        sink->target = exists && realpath(sink->path, resolved) ? tm_copy_string(pool, resolved) : sink->path;
        sink->mode = exists ? status.st_mode & 0777 : 0;
        const char *slash = strrchr(sink->target, '/');
        sink->folder = slash ? tm_copy(pool, sink->target, (size_t)(slash + 1 - sink->target)) : "./";
        sink->placement = UNNAMED;
        sink->fd = open(sink->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
        if (sink->fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
            struct tm_spool spool = {.pool = pool};
            bool spooled = tm_spool_write(&spool, "", 0, error);
            sink->placement = SPOOLED;
            sink->fd = spool.fd;
            return spooled;
        }
    }
    if (sink->fd < 0)
        return fail_to_write(sink->path, errno, error);
    tm_close_with(pool, sink->fd);
    return true;
}

struct tm_sink *tm_sink_open(struct tm_pool *pool, const char *path, enum tm_packing packing, struct tm_error *error)
{
    struct tm_sink *sink = TM_NEW(pool, struct tm_sink);
    sink->text.pool = pool;
    sink->path = path;
    if (!open_target(pool, sink, error))
        return NULL;
    tm_text_reserve(&sink->text, BUFFER_SIZE);
    sink->text.drain = drain;
    if (packing != TM_PACK_NONE)
        sink->packer = tm_packer_create(pool, packing, emit, sink);
    return sink;
}

void tm_sink_spare_inputs(struct tm_sink *sink)
{
    sink->spares_inputs = true;
}

void tm_sink_share(struct tm_sink *sink)
{
    sink->is_shared = true;
}

struct tm_text *tm_sink_text(struct tm_sink *sink)
{
    return &sink->text;
}

bool tm_sink_is_terminal(const struct tm_sink *sink)
{
    return isatty(sink->fd);
}

size_t tm_sink_width(const struct tm_sink *sink)
{
    if (!tm_sink_is_terminal(sink))
        return 0;
    const char *variable = getenv("COLUMNS");
    if (variable) {
        char *end;
        long columns = strtol(variable, &end, 10);
        if (!*end && columns > 0 && columns <= USHRT_MAX)
            return (size_t)columns;
    }
    struct winsize size;
    return ioctl(sink->fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

uint64_t tm_sink_size(const struct tm_sink *sink)
{
    return sink->size + sink->text.size;
}

bool tm_sink_flush(struct tm_sink *sink)
{
    pass_on(sink, false);
    if (sink->packer)
        tm_packer_wait(sink->packer);
    return !sink->failure;
}

/* It fails only on a file system without modes, where there is nothing to set. */
static void set_mode(const struct tm_sink *sink, int fd)
{
    if (sink->mode)
        fchmod(fd, sink->mode);
    if (!sink->is_shared)
        tm_limit_readers(fd);
}

static bool copy_to(struct tm_sink *sink, const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    set_mode(sink, fd);
    bool copied = true;
    off_t offset = 0;
    for (ssize_t got; copied && (got = pread(sink->fd, sink->text.data, sink->text.capacity, offset)); offset += got)
        copied = got > 0 && tm_write_all(fd, sink->text.data, (size_t)got);
    return close(fd) == 0 && copied;
}

/* A link cannot replace a file, so that takes a temporary name for a moment. Signals wait meanwhile. */
static int put_in_place(struct tm_sink *sink, const char *temporary)
{
    if (sink->placement == UNNAMED)
        set_mode(sink, sink->fd);
    char self[40];
    snprintf(self, sizeof self, "/proc/self/fd/%d", sink->fd);
    if (sink->placement == UNNAMED && linkat(AT_FDCWD, self, AT_FDCWD, sink->target, AT_SYMLINK_FOLLOW) == 0)
        return 0;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    unlink(temporary);
    bool named = (sink->placement == UNNAMED && linkat(AT_FDCWD, self, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) == 0) ||
                 copy_to(sink, temporary);
    int failure = named && rename(temporary, sink->target) == 0 ? 0 : errno;
    if (failure)
        unlink(temporary);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

bool tm_fail_to_replace_input(const char *path, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                   "the output %s is an input, and is not overwritten; choose another name", path);
}

bool tm_sink_commit(struct tm_sink *sink, struct tm_error *error)
{
    if (sink->spares_inputs && sink->placement != DIRECT && tm_was_input(sink->target))
        return tm_fail_to_replace_input(sink->path, error);
    pass_on(sink, true);
    if (!sink->failure && sink->placement != DIRECT)
        sink->failure = put_in_place(sink, tm_format(sink->text.pool, "%s.tracemill-%ld-%lx.tmp", sink->folder,
                                                     (long)getpid(), (unsigned long)(uintptr_t)sink >> 4 & 0xFFFFFF));
    return !sink->failure || fail_to_write(sink->path, sink->failure, error);
}

bool tm_same_file(const char *input, const char *output)
{
    struct stat in, out;
    return (strcmp(input, "-") ? stat(input, &in) : fstat(STDIN_FILENO, &in)) == 0 &&
           (strcmp(output, "-") ? stat(output, &out) : fstat(STDOUT_FILENO, &out)) == 0 && S_ISREG(in.st_mode) &&
           in.st_dev == out.st_dev && in.st_ino == out.st_ino;
}

bool tm_make_parents(struct tm_pool *pool, const char *path, struct tm_error *error)
{
    if (access(tm_copy(pool, path, (size_t)(tm_base_name(path) - path)), F_OK) == 0)
        return true;
    char *folder = tm_copy(pool, path, strlen(path));
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return fail_to_write(folder, errno, error);
        *slash = '/';
    }
    return true;
}

bool tm_copy_file(struct tm_pool *pool, const char *from, const char *to, struct tm_error *error)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_source *source = tm_source_open(scratch, from, error);
    if (!source) {
        tm_error_locate(error, from);
        return false;
    }
    struct tm_sink *sink = tm_make_parents(scratch, to, error) ? tm_sink_open(scratch, to, TM_PACK_NONE, error) : NULL;
    if (!sink)
        return false;
    for (struct tm_span bytes; (bytes = tm_source_peek_some(source)).size; tm_source_take(source, bytes.size))
        tm_put_bytes(tm_sink_text(sink), bytes.data, bytes.size);
    *error = source->error;
    bool copied = !error->kind && tm_sink_commit(sink, error);
    tm_pool_destroy(scratch);
    return copied;
}
