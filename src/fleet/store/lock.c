#include "fleet/store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "io/source.h"

bool tm_fail_to_lock(const char *path, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                   "cannot lock %s: %s; without locks, runs could lose each other's results, so mount the folder with "
                   "locks, or choose another with -o",
                   path, strerror(errno));
}

bool tm_fail_to_store(const char *path, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                   "cannot write %s: %s; once that is mended, the same command resumes", path,
                   errno == ELOOP ? "it is a symbolic link" : strerror(errno));
}

int tm_open_shared(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
}

bool tm_lock_first_byte(int fd, short type)
{
    struct flock byte = {.l_type = type, .l_whence = SEEK_SET, .l_len = 1};
    while (fcntl(fd, F_SETLKW, &byte) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

bool tm_append_whole(int fd, struct tm_span bytes)
{
    off_t size = lseek(fd, 0, SEEK_END);
    if (size < 0)
        return false;
    if (tm_write_all(fd, bytes.data, bytes.size))
        return true;
    int cause = errno;
    if (ftruncate(fd, size) == 0)
        errno = cause;
    return false;
}

bool tm_lock_open(struct tm_pool *pool, const char *folder, struct tm_lock *lock, struct tm_error *error)
{
    lock->path = tm_path_in(pool, folder, TM_LOCK_NAME);
    lock->fd = tm_open_shared(lock->path);
    if (lock->fd < 0)
        return tm_fail_to_store(lock->path, error);
    tm_close_with(pool, lock->fd);
    return true;
}

bool tm_lock_take(const struct tm_lock *lock, struct tm_error *error)
{
    return tm_lock_first_byte(lock->fd, F_WRLCK) || tm_fail_to_lock(lock->path, error);
}

void tm_lock_release(const struct tm_lock *lock)
{
    tm_lock_first_byte(lock->fd, F_UNLCK);
}

bool tm_flush_folder(struct tm_pool *pool, const char *folder, struct tm_error *error)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        tm_close_with(pool, fd);
    return (fd >= 0 && syncfs(fd) == 0) || tm_fail_to_store(folder, error);
}
