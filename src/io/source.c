#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "io/inputs_read.h"

/* Small at first, for telling the kind of a file; then large enough to make a read cheap, and still fit the cache. */
enum { FIRST_BUFFER = 8192, USUAL_BUFFER = 256 * 1024 };

struct tm_source *tm_source_create(struct tm_pool *pool, size_t (*fill)(struct tm_source *, uint8_t *, size_t),
                                   void *state)
{
    struct tm_source *source = TM_NEW(pool, struct tm_source);
    source->pool = pool;
    source->fill = fill;
    source->state = state;
    return source;
}

static void close_descriptor(void *fd)
{
    close((int)(intptr_t)fd);
}

void tm_close_with(struct tm_pool *pool, int fd)
{
    /* The number travels in the pointer: an allocation could jump away while nothing owns the descriptor. */
    tm_pool_defer(pool, close_descriptor, (void *)(intptr_t)fd); /* NOLINT(performance-no-int-to-ptr) */
}

bool tm_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

size_t tm_region_read(struct tm_region region, uint64_t offset, void *out, size_t size)
{
    size = offset < region.size ? TM_MIN(size, region.size - offset) : 0;
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(region.fd, (char *)out + done, size - done, (off_t)(region.start + offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

static size_t fail_to_read(struct tm_source *source)
{
    tm_error_set(&source->error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot be read: %s", strerror(errno));
    return 0;
}

static size_t fill_from_region(struct tm_source *source, uint8_t *out, size_t room)
{
    errno = 0;
    size_t got = tm_region_read(source->region, source->offset + (source->end - source->at), out, room);
    return !got && errno ? fail_to_read(source) : got;
}

static size_t fill_from_pipe(struct tm_source *source, uint8_t *out, size_t room)
{
    ssize_t got;
    do
        got = read(source->region.fd, out, room);
    while (got < 0 && errno == EINTR);
    return got < 0 ? fail_to_read(source) : (size_t)got;
}

static size_t fill_from_bytes(struct tm_source *source, uint8_t *out, size_t room)
{
    struct tm_cursor *in = source->state;
    size_t size = TM_MIN(room, tm_left(in));
    tm_read_into(in, out, size);
    return size;
}

struct tm_source *tm_source_of_region(struct tm_pool *pool, struct tm_region region)
{
    struct tm_source *source = tm_source_create(pool, fill_from_region, NULL);
    source->seekable = true;
    source->region = region;
    return source;
}

struct tm_source *tm_source_of_bytes(struct tm_pool *pool, struct tm_span bytes)
{
    struct tm_cursor in = tm_cursor_over(bytes, 0);
    return tm_source_create(pool, fill_from_bytes, tm_copy(pool, &in, sizeof in));
}

bool tm_check_not_perf_folder(struct tm_pool *pool, const char *path, struct tm_error *error)
{
    bool has_data = access(tm_path_in(pool, path, "data"), F_OK) == 0;
    if (has_data && access(tm_path_in(pool, path, "data.0"), F_OK) == 0)
        return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
                       "is a folder from `perf record --threads`, which is not read; give tracemill the output of "
                       "`perf script -i FOLDER`");
    if (has_data && access(tm_path_in(pool, path, "kcore_dir"), F_OK) == 0)
        return tm_fail(error, TM_ERROR_NOT_A_TRACE, TM_NO_OFFSET,
                       "is a folder from `perf record --kcore`; name the file `data` in it");
    return true;
}

struct tm_source *tm_source_open(struct tm_pool *pool, const char *path, struct tm_error *error)
{
    bool standard = strcmp(path, "-") == 0;
    int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && !standard)
        tm_close_with(pool, fd);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        tm_error_set(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot be opened: %s; check the path and its permissions",
                     strerror(errno));
        return NULL;
    }
    if (S_ISDIR(status.st_mode) && !tm_check_not_perf_folder(pool, path, error))
        return NULL;
    if (S_ISDIR(status.st_mode) || isatty(fd)) {
        tm_error_set(error, TM_ERROR_NOT_A_TRACE, TM_NO_OFFSET, "is a %s; name a trace file, or pipe one in",
                     S_ISDIR(status.st_mode) ? "folder" : "terminal");
        return NULL;
    }
    tm_note_input(&status);
    off_t start = S_ISREG(status.st_mode) ? lseek(fd, 0, SEEK_CUR) : -1;
    if (start >= 0 && start < status.st_size)
        return tm_source_of_region(pool, (struct tm_region){fd, (uint64_t)start, (uint64_t)(status.st_size - start)});
    struct tm_source *source = tm_source_create(pool, fill_from_pipe, NULL);
    source->region.fd = fd;
    return source;
}

static void fill_once(struct tm_source *source)
{
    if (source->buffer && source->at) {
        memmove(source->buffer, source->buffer + source->at, source->end - source->at);
        source->end -= source->at;
        source->at = 0;
    }
    if (source->end == source->capacity || source->capacity < USUAL_BUFFER) {
        size_t capacity = source->capacity ? TM_MAX(USUAL_BUFFER, source->end * 2) : FIRST_BUFFER;
        source->buffer = tm_resize(source->pool, source->buffer, capacity, 1);
        source->capacity = capacity;
    }
    size_t got = source->fill(source, source->buffer + source->end, source->capacity - source->end);
    source->end += got;
    source->ended = !got || source->error.kind;
}

struct tm_span tm_source_peek(struct tm_source *source, size_t size)
{
    while ((source->end - source->at < size || !source->buffer) && !source->ended)
        fill_once(source);
    return (struct tm_span){source->buffer + source->at, TM_MIN(size, source->end - source->at)};
}

struct tm_span tm_source_peek_some(struct tm_source *source)
{
    struct tm_span span = tm_source_peek(source, 1);
    span.size = source->end - source->at;
    return span;
}

void tm_source_take(struct tm_source *source, size_t size)
{
    source->at += size;
    source->offset += size;
}

size_t tm_source_read(struct tm_source *source, uint8_t *out, size_t size)
{
    size_t done = TM_MIN(size, source->end - source->at);
    if (done)
        memcpy(out, source->buffer + source->at, done);
    tm_source_take(source, done);
    while (done < size && !source->ended) {
        size_t got = source->fill(source, out + done, size - done);
        done += got;
        source->offset += got;
        source->ended = !got || source->error.kind;
    }
    return done;
}

void tm_source_drain(struct tm_source *source)
{
    uint64_t start = source->offset;
    for (size_t size;
         !source->seekable && source->offset - start < TM_LONGEST_WASTE && (size = tm_source_peek_some(source).size);)
        tm_source_take(source, size);
}
