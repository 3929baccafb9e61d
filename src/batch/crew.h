/* crew.h: the worker processes of a batch, as their parent sees them. */
#pragma once

#include <sys/types.h>

#include "batch/worker.h"

struct tm_hand {
    pid_t pid; /* 0 if there is no process */
    int socket;
    bool busy;
    struct tm_task task;
    struct tm_text started; /* the text of TM_REPLY_STARTED for this task, if that came */
};

struct tm_crew {
    struct tm_pool *pool;
    const struct tm_batch_options *options;
    const tm_batch_files *files;
    TM_VEC(struct tm_hand) hands;
    struct pollfd *polled;
    struct tm_text text;
};

/* The workers are ended when `pool` is destroyed. */
struct tm_crew *tm_crew_create(struct tm_pool *pool, const struct tm_batch_options *options,
                               const tm_batch_files *files);
/* Starts a process for an idle hand that has none. */
bool tm_crew_assign(struct tm_crew *crew, struct tm_hand *hand, struct tm_task task, struct tm_error *error);
/* Waits for a reply from any busy hand; NULL if none is. A worker's death comes as TM_REPLY_FAILED.
 * The text holds until the next call. */
struct tm_hand *tm_crew_await(struct tm_crew *crew, struct tm_reply *reply, const char **text);
