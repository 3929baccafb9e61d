#include "record/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "io/sink.h"
#include "io/source.h"

enum {
    PRIVATE = 0600,
    BUFFER_SIZE = 128 * 1024,
    LONGEST_WAITING = 64 << 20, /* bytes that the reader of a pipe may be behind */
    /* The process may need the same disk, so this much stays free: a twentieth of it, or at most 64 MB. */
    SPARED_PART = 20,
    MOST_SPARED = 64 << 20,
};

struct tm_trace_file {
    struct tm_text text; /* first, so that `drain` finds the file */
    struct tm_text waiting;
    struct tm_packer *packer; /* or NULL */
    const char *path;
    const char *older_path; /* where the file that had the name is now, or NULL */
    int fd, failure;
    bool is_new, is_regular, has_begun;
    uint64_t size, unpacked_size, size_limit;
    uint64_t disk_room; /* at the last write */
};

static uint64_t room_on_disk(const struct tm_trace_file *file)
{
    struct statvfs disk;
    if (!file->is_regular || fstatvfs(file->fd, &disk) != 0 || !disk.f_blocks)
        return UINT64_MAX;
    uint64_t spared = TM_MIN((uint64_t)disk.f_blocks * disk.f_frsize / SPARED_PART, (uint64_t)MOST_SPARED);
    uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    return available > spared ? available - spared : 0;
}

static void take_packed(void *context, const void *data, size_t size)
{
    struct tm_trace_file *file = context;
    if (!file->failure)
        tm_put_bytes(&file->waiting, data, size);
}

static void replace_older_content(struct tm_trace_file *file)
{
    file->has_begun = true;
    if (!file->is_regular)
        return;
    fchmod(file->fd, PRIVATE); /* it fails on a file system without modes */
    if (ftruncate(file->fd, 0) != 0)
        file->failure = errno;
}

static void write_waiting(struct tm_trace_file *file)
{
    struct tm_text *waiting = &file->waiting;
    if (!waiting->size)
        return;
    if (!file->has_begun)
        replace_older_content(file);
    size_t done = 0;
    while (done < waiting->size && !file->failure) {
        ssize_t written = write(file->fd, waiting->data + done, waiting->size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN && waiting->size <= LONGEST_WAITING)
            break;
        else if (errno != EINTR)
            file->failure = errno;
    }
    file->size += done;
    waiting->size -= done;
    memmove(waiting->data, waiting->data + done, waiting->size);
    file->disk_room = room_on_disk(file);
}

void tm_trace_file_flush(struct tm_trace_file *file)
{
    struct tm_text *text = &file->text;
    if (text->size && file->packer)
        tm_packer_flush(file->packer, tm_text_span(text));
    else if (text->size)
        take_packed(file, text->data, text->size);
    file->unpacked_size += text->size;
    text->size = 0;
    write_waiting(file);
}

static void drain(struct tm_text *text)
{
    tm_trace_file_flush((struct tm_trace_file *)text);
}

static void remove_if_unused(void *resource)
{
    const struct tm_trace_file *file = resource;
    if (file->is_new && !file->size && file->older_path)
        rename(file->older_path, file->path);
    else if (file->is_new && !file->size)
        unlink(file->path);
}

/* NULL, or why the path cannot be used. */
static const char *open_path(struct tm_pool *pool, struct tm_trace_file *file)
{
    file->fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE);
    file->is_new = file->fd >= 0;
    if (file->fd < 0 && errno == EEXIST)
        file->fd = open(file->path, O_WRONLY | O_CREAT | O_CLOEXEC, PRIVATE);
    if (file->fd < 0)
        return strerror(errno);
    tm_close_with(pool, file->fd);
    struct stat status;
    file->is_regular = fstat(file->fd, &status) == 0 && S_ISREG(status.st_mode);
    if (file->is_regular && !file->is_new && status.st_uid != geteuid())
        return "it belongs to another user, who could read the trace";
    if (file->is_regular && flock(file->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return "another recording is being written to it";
    return fcntl(file->fd, F_SETFL, O_NONBLOCK) == 0 ? NULL : strerror(errno);
}

struct tm_trace_file *tm_trace_file_open(struct tm_pool *pool, const char *path, uint64_t size_limit,
                                         struct tm_error *error)
{
    struct tm_trace_file *file = TM_NEW(pool, struct tm_trace_file);
    *file = (struct tm_trace_file){.text.pool = pool, .waiting.pool = pool, .path = path, .size_limit = size_limit};
    const char *refusal = open_path(pool, file);
    if (refusal) {
        tm_error_set(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot write %s: %s; choose another place", path, refusal);
        return NULL;
    }
    tm_pool_defer(pool, remove_if_unused, file);
    file->disk_room = room_on_disk(file);
    if (!file->disk_room) {
        tm_error_set(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                     "the disk of %s is nearly full; make room, or choose another place", path);
        return NULL;
    }
    tm_text_reserve(&file->text, BUFFER_SIZE);
    file->text.drain = drain;
    if (tm_packing_of(path) != TM_PACK_NONE)
        file->packer = tm_packer_create(pool, tm_packing_of(path), take_packed, file);
    return file;
}

bool tm_trace_file_keep_older(struct tm_trace_file *file, const char *other_path, struct tm_error *error)
{
    struct stat status;
    if (!file->is_regular || (fstat(file->fd, &status) == 0 && !status.st_size))
        return true;
    if (rename(file->path, other_path) != 0)
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot move the older %s aside: %s; choose another name",
                       file->path, strerror(errno));
    file->older_path = other_path;
    const char *refusal = open_path(file->text.pool, file);
    return !refusal || tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                               "cannot write %s: %s; choose another place. The older trace is now %s", file->path,
                               refusal, other_path);
}

bool tm_trace_file_has_moved_older(const struct tm_trace_file *file)
{
    return file->older_path && file->size;
}

struct tm_text *tm_trace_file_text(struct tm_trace_file *file)
{
    return &file->text;
}

uint64_t tm_trace_file_size(const struct tm_trace_file *file)
{
    return file->size;
}

/* Bytes that are still to come are taken to pack half as well as those so far. */
static uint64_t expected_size(const struct tm_trace_file *file, uint64_t unpacked_size)
{
    if (2 * file->size >= file->unpacked_size)
        return unpacked_size;
    return (uint64_t)((double)unpacked_size * 2 * (double)file->size / (double)file->unpacked_size);
}

enum tm_file_room tm_trace_file_room(const struct tm_trace_file *file, uint64_t more)
{
    uint64_t ending_size = expected_size(file, more + file->text.size);
    if (file->failure)
        return TM_FILE_FAILED;
    if (file->size_limit && file->size + ending_size >= file->size_limit)
        return TM_FILE_AT_LIMIT;
    return file->disk_room > ending_size ? TM_FILE_HAS_ROOM : TM_FILE_DISK_NEARLY_FULL;
}

bool tm_trace_file_close(struct tm_trace_file *file, struct tm_notes *notes, struct tm_error *error)
{
    fcntl(file->fd, F_SETFL, 0);
    tm_trace_file_flush(file);
    if (file->packer && file->has_begun)
        tm_packer_finish(file->packer, &file->text);
    write_waiting(file);
    if (file->size_limit && file->size > file->size_limit)
        tm_warn(notes, "the trace is %" PRIu64 " KB above --max-size, since its names were not left out",
                (file->size - file->size_limit + 1023) / 1024);
    if (!file->failure)
        return true;
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot write %s: %s; %smake room, or choose another place",
                   file->path, file->failure == EAGAIN ? "its reader has stalled" : strerror(file->failure),
                   file->size ? "what was recorded until then is kept there; for more, " : "");
}
