/* lock.h: how runs take turns at a folder, also from several machines. Locks are on bytes of a regular file, which
 * network file systems pass to their server; flock on a folder and O_APPEND hold only within one machine. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/pool.h"

#define TM_LOCK_NAME ".lock"

/* DIR/.lock is empty, and stays: a run that removed it could not know who has it open. */
struct tm_lock {
    const char *path;
    int fd;
};

bool tm_lock_open(struct tm_pool *pool, const char *folder, struct tm_lock *lock, struct tm_error *error);
/* Waits for its turn. Fails on a file system that has no locks. */
bool tm_lock_take(const struct tm_lock *lock, struct tm_error *error);
void tm_lock_release(const struct tm_lock *lock);

/* Opens or makes a file that runs share, to read and write. It follows no link. Gives -1, with errno set, on failure.
 */
int tm_open_shared(const char *path);
/* Waits for F_WRLCK on the first byte of a file, or gives it up with F_UNLCK. The lock is this process's own, so it
 * also keeps out the workers that inherit `fd`. False, with errno set, on failure. */
bool tm_lock_first_byte(int fd, short type);
/* Appends all of `bytes` or nothing. The caller holds a lock. False, with errno set, on failure. */
bool tm_append_whole(int fd, struct tm_span bytes);
/* Both are always false, and take the cause from errno. */
bool tm_fail_to_lock(const char *path, struct tm_error *error);
bool tm_fail_to_store(const char *path, struct tm_error *error);
/* Waits until all that was written to the folder is on the disk. */
bool tm_flush_folder(struct tm_pool *pool, const char *folder, struct tm_error *error);
