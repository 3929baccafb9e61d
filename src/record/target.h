/* target.h: a runtime that takes commands, whether it was running or was launched. */
#pragma once

#include "base/pool.h"

struct tm_keeper;

struct tm_target {
    const char *socket;             /* for the commands of ipc.h */
    uint64_t pid;                   /* as tracemill sees it. 0 if it is out of sight, behind a socket that was given */
    const struct tm_keeper *keeper; /* what holds it at its start, or NULL */
};

/* Fails at once for a process that is stopped, and so could not answer. */
bool tm_target_of_pid(struct tm_pool *pool, uint64_t pid, struct tm_target *target, struct tm_error *error);
struct tm_target tm_target_of_socket(struct tm_pool *pool, const char *path);
/* Lets a runtime go on that waits at its start, and does nothing to any other. It does not wait. Call it once the
 * sessions have started, and also if they could not be. */
void tm_target_resume(struct tm_pool *pool, const struct tm_target *target);
/* For a recording that was refused: a process that was told to wait for a tool would otherwise wait for ever. */
void tm_resume_if_waiting(struct tm_pool *pool, uint64_t pid);
