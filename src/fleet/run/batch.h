/* batch.h: converts many traces on worker processes. Only the parent writes the manifest. */
#pragma once

#include "fleet/run/plan.h"
#include "fleet/store/folder.h"

struct tm_batch_counts {
    int64_t by_status[TM_STATUSES]; /* of this run's traces, whether converted now or earlier */
    int64_t unchanged, other_files;
    int64_t copies, with_loss; /* among those traces */
    int64_t steps, steps_done;
};

struct tm_batch_observer {
    void *context;
    void (*progress)(void *context, const struct tm_batch_counts *counts);
    /* A trace that failed, or, as a warning, a file that is named like a trace and is none, or what a merge lacks. */
    void (*problem)(void *context, const char *subject, bool warning, const char *message);
};

/* A trace that fails is counted, and is no failure of the batch. */
bool tm_batch_run(struct tm_pool *pool, const tm_strings *paths, const struct tm_batch_options *options,
                  struct tm_batch_observer observer, struct tm_batch_counts *counts, struct tm_error *error);

/* Writes the merged profiles and GC table of the compacted folder's recordings, and removes the merged files that no
 * longer hold. */
bool tm_batch_merge(const struct tm_folder *folder, const struct tm_batch_options *options,
                    struct tm_batch_observer observer, struct tm_error *error);
