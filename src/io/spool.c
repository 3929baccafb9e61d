#include "io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

/* Real traces pack 5 to 50 times. */
enum { MOST_EXPANSION = 500 };

const char *tm_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

bool tm_spool_open(struct tm_spool *spool)
{
    const char *folder = spool->folder ? spool->folder : tm_temporary_folder();
    spool->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (spool->fd < 0) {
        char *path = (char *)tm_format(spool->pool, "%s/tracemill-XXXXXX", folder);
        if ((spool->fd = mkostemp(path, O_CLOEXEC)) < 0)
            return false;
        unlink(path);
    }
    tm_close_with(spool->pool, spool->fd);
    return spool->open = true;
}

struct tm_spool tm_spool_shared(struct tm_pool *pool, int fd)
{
    return (struct tm_spool){.pool = pool, .open = true, .shared = true, .fd = fd};
}

static bool fail_to_write(struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                   "cannot write a temporary file in %s: %s; set TMPDIR to a folder with room", tm_temporary_folder(),
                   strerror(errno));
}

bool tm_spool_write(struct tm_spool *spool, const void *data, size_t size, struct tm_error *error)
{
    if ((!spool->open && !tm_spool_open(spool)) || !tm_write_all(spool->fd, data, size))
        return fail_to_write(error);
    spool->size += size;
    return true;
}

bool tm_spool_rewind(struct tm_spool *spool, struct tm_error *error)
{
    spool->size = 0;
    return !spool->open || lseek(spool->fd, 0, SEEK_SET) == 0 || fail_to_write(error);
}

bool tm_check_unpacked_size(uint64_t packed, uint64_t unpacked, struct tm_error *error)
{
    if (unpacked > TM_LONGEST_WASTE && unpacked / MOST_EXPANSION > packed)
        return tm_fail(error, TM_ERROR_LIMIT, TM_NO_OFFSET,
                       "unpacks to over %d times its size, which is past the expansion limit; if it is no "
                       "decompression bomb, unpack it first",
                       MOST_EXPANSION);
    return true;
}

bool tm_check_expansion(const struct tm_source *source, struct tm_error *error)
{
    return !source->packed_size || tm_check_unpacked_size(*source->packed_size, source->offset, error);
}

static bool append_copy(struct tm_spool *spool, struct tm_source *source, struct tm_region *region,
                        struct tm_error *error)
{
    uint64_t start = spool->size;
    struct tm_span bytes;
    source->is_being_copied = true;
    do {
        bytes = tm_source_peek_some(source);
        if (!tm_spool_write(spool, bytes.data, bytes.size, error))
            return false;
        tm_source_take(source, bytes.size);
        if (!tm_check_expansion(source, error))
            return false;
    } while (bytes.size);
    *region = (struct tm_region){spool->fd, start, spool->size - start};
    return true;
}

/* Stands before each copy in a shared spool. It is written last, so a process that dies leaves none. */
struct copy_header {
    uint64_t size;
    struct tm_error ending; /* of the source */
    bool is_whole;
};

/* A record lock belongs to a process, so it works on a descriptor that was inherited. */
static bool set_lock(int fd, short type)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET};
    while (fcntl(fd, F_SETLKW, &lock) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static void unlock(void *resource)
{
    const struct tm_spool *spool = resource;
    set_lock(spool->fd, F_UNLCK);
}

static bool find_or_append_copy(struct tm_spool *spool, struct tm_source *source, struct tm_region *region,
                                struct tm_error *error)
{
    struct copy_header header;
    off_t header_at = (off_t)spool->size;
    spool->size += sizeof header;
    if (pread(spool->fd, &header, sizeof header, header_at) == sizeof header && header.is_whole) {
        *region = (struct tm_region){.fd = spool->fd, .start = spool->size, .size = header.size};
        source->error = header.ending;
        spool->size += header.size;
        return true;
    }
    if (lseek(spool->fd, (off_t)spool->size, SEEK_SET) < 0)
        return fail_to_write(error);
    if (!append_copy(spool, source, region, error))
        return false;
    header = (struct copy_header){.size = region->size, .ending = source->error, .is_whole = true};
    return pwrite(spool->fd, &header, sizeof header, header_at) == sizeof header || fail_to_write(error);
}

bool tm_spool_region(struct tm_spool *spool, struct tm_source *source, struct tm_region *region, struct tm_error *error)
{
    if (source->seekable) {
        *region = source->region;
        return true;
    }
    if (!spool->shared)
        return append_copy(spool, source, region, error);
    struct tm_pool *locked = tm_pool_child(source->pool);
    tm_pool_defer(locked, unlock, spool);
    bool copied =
        set_lock(spool->fd, F_WRLCK) ? find_or_append_copy(spool, source, region, error) : fail_to_write(error);
    tm_pool_destroy(locked);
    return copied;
}
