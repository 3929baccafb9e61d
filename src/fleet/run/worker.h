/* worker.h: a process that converts the traces that it is sent, so that a crash costs only one. */
#pragma once

#include "fleet/run/plan.h"

/* For an input whose traces have not been counted. If it has one, that is converted. */
#define TM_WHOLE_INPUT UINT32_MAX

enum { TM_NO_SPOOL = -1 };

struct tm_task {
    uint32_t file, index;
    int spool_fd; /* set by the worker pool: where all workers share what they unpack of this file, or TM_NO_SPOOL */
};

/* Each is followed by `size` bytes. */
struct tm_reply {
    enum tm_reply_kind {
        TM_REPLY_LISTED,  /* the input has `traces` traces and `others` other files; with none, the text says what it is
                           */
        TM_REPLY_STARTED, /* the text is the entry to write if the worker dies */
        TM_REPLY_DISPLACES, /* its name has the result of another recording; it waits for a byte until that is moved */
        TM_REPLY_DONE,      /* the text is the entry */
        TM_REPLY_FAILED,    /* the input cannot be read; the text says why */
    } kind;
    uint32_t traces, others, size;
};

/* Serves tasks from `socket` until that is closed. */
_Noreturn void tm_worker_serve(struct tm_pool *pool, int socket, const struct tm_batch_options *options,
                               const tm_batch_files *files);
/* False at the end, or on a failure. */
bool tm_receive(int socket, void *data, size_t size);
