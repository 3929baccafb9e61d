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

static bool open_spool(struct tm_spool *spool)
{
    spool->fd = open(tm_temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (spool->fd < 0) {
        char *path = (char *)tm_format(spool->pool, "%s/tracemill-XXXXXX", tm_temporary_folder());
        if ((spool->fd = mkostemp(path, O_CLOEXEC)) < 0)
            return false;
        unlink(path);
    }
    tm_close_with(spool->pool, spool->fd);
    return spool->open = true;
}

bool tm_spool_write(struct tm_spool *spool, const void *data, size_t size, struct tm_error *error)
{
    if ((!spool->open && !open_spool(spool)) || !tm_write_all(spool->fd, data, size))
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                       "cannot write a temporary file in %s: %s; set TMPDIR to a folder with room",
                       tm_temporary_folder(), strerror(errno));
    spool->size += size;
    return true;
}

bool tm_spool_region(struct tm_spool *spool, struct tm_source *source, struct tm_region *region, struct tm_error *error)
{
    if (source->seekable) {
        *region = source->region;
        return true;
    }
    uint64_t start = spool->size;
    struct tm_span bytes;
    do {
        bytes = tm_source_peek_some(source);
        if (!tm_spool_write(spool, bytes.data, bytes.size, error))
            return false;
        tm_source_take(source, bytes.size);
        if (source->packed_size && source->offset > TM_LONGEST_WASTE &&
            source->offset / MOST_EXPANSION > *source->packed_size)
            return tm_fail(error, TM_ERROR_LIMIT, TM_NO_OFFSET,
                           "unpacks to over %d times its size, which is past the expansion limit; if it is no "
                           "decompression bomb, unpack it first",
                           MOST_EXPANSION);
    } while (bytes.size);
    *region = (struct tm_region){spool->fd, start, spool->size - start};
    return true;
}
