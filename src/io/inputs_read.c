#include "io/inputs_read.h"

#include <unistd.h>

#include "base/table.h"

struct identity {
    uint64_t device, inode;
};

enum readers { EVERYONE, ONE_GROUP, OWNER };

static struct {
    struct tm_table identities;
    bool ignores;
    enum readers readers;
    gid_t group; /* for ONE_GROUP */
} inputs;

void tm_track_inputs(struct tm_pool *pool)
{
    inputs.identities = tm_table_make(pool, sizeof(struct identity), sizeof(struct identity));
}

static enum readers readers_of(const struct stat *status)
{
    if (!(status->st_mode & S_IRGRP))
        return OWNER;
    return status->st_mode & S_IROTH ? EVERYONE : ONE_GROUP;
}

void tm_note_input(const struct stat *status)
{
    if (inputs.ignores || !S_ISREG(status->st_mode) || !status->st_size)
        return;
    if (inputs.identities.pool)
        tm_table_index(&inputs.identities, &(struct identity){status->st_dev, status->st_ino});
    enum readers readers = readers_of(status);
    if (readers == ONE_GROUP) {
        if (inputs.readers == ONE_GROUP && inputs.group != status->st_gid)
            readers = OWNER;
        inputs.group = status->st_gid;
    }
    inputs.readers = TM_MAX(inputs.readers, readers);
}

void tm_note_input_path(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        tm_note_input(&status);
}

static void stop_ignoring(void *unused)
{
    inputs.ignores = false;
}

void tm_ignore_inputs_during(struct tm_pool *pool)
{
    tm_pool_defer(pool, stop_ignoring, pool);
    inputs.ignores = true;
}

void tm_forget_input_modes(void)
{
    inputs.readers = EVERYONE;
}

bool tm_was_input(const char *path)
{
    struct stat status;
    return inputs.identities.count && stat(path, &status) == 0 &&
           tm_table_find(&inputs.identities, &(struct identity){status.st_dev, status.st_ino});
}

bool tm_limit_readers(int fd)
{
    struct stat status;
    if (inputs.readers == EVERYONE)
        return true;
    if (fstat(fd, &status) != 0)
        return false;
    bool keeps_group = inputs.readers == ONE_GROUP && status.st_mode & S_IRGRP &&
                       (status.st_gid == inputs.group || fchown(fd, (uid_t)-1, inputs.group) == 0);
    mode_t hidden = keeps_group ? S_IRWXO : S_IRWXG | S_IRWXO;
    return !(status.st_mode & hidden) || fchmod(fd, status.st_mode & ACCESSPERMS & ~hidden) == 0;
}
