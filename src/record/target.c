#include "record/target.h"

#include <inttypes.h>
#include <poll.h>

#include "base/time_units.h"
#include "record/ipc.h"
#include "record/launch/keeper.h"
#include "record/ports.h"
#include "record/process.h"

enum { EXEC_MS = 200 };

bool tm_target_of_pid(struct tm_pool *pool, uint64_t pid, struct tm_target *target, struct tm_error *error)
{
    const char *socket = tm_find_port(pool, pid, error);
    if (!socket)
        return false;
    struct tm_running process;
    if (!tm_running_find(pool, pid, &process))
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has exited; `tracemill watch` lists the .NET processes");
    if (process.is_stopped)
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                       "is stopped, and cannot answer; continue it with `kill -CONT %" PRIu64 "`, or in its debugger",
                       pid);
    *target = (struct tm_target){.socket = socket, .pid = pid};
    return true;
}

struct tm_target tm_target_of_socket(struct tm_pool *pool, const char *path)
{
    return (struct tm_target){.socket = path, .pid = tm_find_port_owner(pool, path)};
}

/* A runtime can wait on its own socket and on ours at once, and goes on when both have let it. */
void tm_target_resume(struct tm_pool *pool, const struct tm_target *target)
{
    struct tm_error gone; /* if the process has exited, its stream says so */
    tm_resume_runtime(pool, target->socket, &gone);
    if (target->keeper)
        tm_keeper_release(target->keeper);
}

void tm_resume_if_waiting(struct tm_pool *pool, uint64_t pid)
{
    struct tm_running process;
    if (!tm_running_find(pool, pid, &process))
        return;
    int64_t age = tm_running_age(&process);
    if (age >= 0 && age < EXEC_MS * TM_MILLISECOND)
        poll(NULL, 0, EXEC_MS); /* until a shell's child has made its exec, it has the shell's environment */
    struct tm_target target;
    struct tm_error gone;
    if (tm_running_variable(pool, pid, "DOTNET_DefaultDiagnosticPortSuspend") &&
        tm_target_of_pid(pool, pid, &target, &gone))
        tm_target_resume(pool, &target);
}
