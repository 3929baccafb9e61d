#include "symbols/mapped_file.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/text.h"

bool tm_is_jit_memory(const char *path)
{
    static const char *const starts[] = {"//anon", "/memfd:doublemapper", "[anon", "/anon_hugepage", "/dev/zero"};
    for (size_t i = 0; i < TM_COUNT(starts); i++)
        if (tm_starts_with(path, starts[i]))
            return true;
    /* perf calls such memory after the map that names its code. */
    return !*path || (tm_starts_with(tm_base_name(path), "perf-") && tm_ends_with(path, ".map"));
}

bool tm_is_same_inode(int fd, uint64_t inode, uint64_t generation)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_ino != inode)
        return false;
    long found = 0;
    bool has_generation = generation && ioctl(fd, FS_IOC_GETVERSION, &found) == 0;
    return !has_generation || (uint32_t)found == (uint32_t)generation;
}
