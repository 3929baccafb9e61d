#include "fleet/store/owner.h"

#include <grp.h>
#include <libgen.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"

static bool find_owner(struct tm_pool *pool, const char *folder, struct stat *status)
{
    if (stat(folder, status) == 0)
        return true;
    const char *caller = getenv("SUDO_UID");
    if (!caller)
        return false;
    char *path = tm_copy(pool, folder, strlen(folder));
    while (stat(path, status) != 0) {
        if (strlen(path) <= 1 && (*path == '.' || *path == '/'))
            return false;
        path = dirname(path);
    }
    return status->st_uid == strtoul(caller, NULL, 10);
}

/* The kernel takes away all of root's rights over files when the user for files changes. */
static void regain_reading(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, sets) != 0)
        return;
    sets[0].effective |= sets[0].permitted & CAP_TO_MASK(CAP_DAC_READ_SEARCH);
    syscall(SYS_capset, &header, sets);
}

static void act_as_root(void *unused)
{
    setfsuid(0);
    setfsgid(getegid());
}

bool tm_act_as_owner(struct tm_pool *pool, const char *folder, struct tm_error *error)
{
    struct stat status;
    if (geteuid() != 0 || !find_owner(pool, folder, &status) || status.st_uid == 0)
        return true;
    /* An invalid id only asks for the present one. A call within another must not end the outer one's effect. */
    if ((uid_t)setfsuid((uid_t)-1) == status.st_uid)
        return true;
    tm_pool_defer(pool, act_as_root, pool);
    setgroups(0, NULL);
    setfsgid(status.st_gid);
    setfsuid(status.st_uid);
    /* Only a second call tells whether the first had its effect. */
    if ((uid_t)setfsuid(status.st_uid) != status.st_uid)
        return tm_fail(
            error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
            "cannot write to %s as its owner, user %u, who would be locked out; run the command as that user", folder,
            status.st_uid);
    regain_reading();
    return true;
}
