/* worker_pool.h: the worker processes of a batch, as their parent sees them. */
#pragma once

#include <sys/types.h>

#include "fleet/run/worker.h"

struct tm_worker {
    pid_t pid; /* 0 if there is no process */
    int socket;
    bool busy;
    struct tm_task task;
    struct tm_text started; /* the text of TM_REPLY_STARTED for this task, if that came */
};

struct tm_worker_pool {
    struct tm_pool *pool;
    const struct tm_batch_options *options;
    const tm_batch_files *files;
    TM_VEC(struct tm_worker) all;
    struct pollfd *polled;
    struct tm_text text;
    TM_VEC(int) free_spools; /* empty files in TMPDIR, made before any worker so that all inherit them */
};

/* The workers are ended when `pool` is destroyed. */
struct tm_worker_pool *tm_worker_pool_create(struct tm_pool *pool, const struct tm_batch_options *options,
                                             const tm_batch_files *files);
/* Starts a process for an idle worker that has none. */
bool tm_worker_pool_assign(struct tm_worker_pool *workers, struct tm_worker *worker, struct tm_task task,
                           struct tm_error *error);
/* Answers TM_REPLY_DISPLACES. */
void tm_worker_resume(const struct tm_worker *worker);
/* Waits for a reply from any busy worker; NULL if none is. A worker's death comes as TM_REPLY_FAILED.
 * The text holds until the next call. */
struct tm_worker *tm_worker_pool_await(struct tm_worker_pool *workers, struct tm_reply *reply, const char **text);
