/* job.h: a worker's work on one trace, and the files that it writes for it. convert.c decides on their order. */
#pragma once

#include "fleet/run/plan.h"
#include "fleet/store/entry.h"

struct tm_job {
    struct tm_pool *kept; /* for the entry */
    const struct tm_batch_options *options;
    const struct tm_reader *reader;
    struct tm_entry *entry;
    struct tm_notes notes;
    tm_strings on_page; /* the profiles that a page which was written has */
    /* These two belong to the pass in hand. */
    struct tm_trace *trace;
    const struct tm_profile *imported; /* as it was read, where the input is a profile */
};

/* Where this job stores the whole profile of that name, or TM_GC_PART. A result that replaces another has other paths,
 * so the old one is whole until the manifest lists the new one. */
const char *tm_job_part_path(const struct tm_job *job, const char *name);

/* A trace that lacks what is wanted is no failure for any of these. */

/* Stores the whole profile or GC table, unless the entry has it. The trace must not have been narrowed. */
bool tm_job_store_profile(struct tm_job *job, const char *name, bool prefer_wall, struct tm_error *error);
bool tm_job_store_collections(struct tm_job *job, struct tm_error *error);
/* Writes the outputs of all formats for a profile, or with NULL for the default one, and keeps what a merge needs.
 * Unless the options reshape it, that is the stored profile, which is then added to the entry if need be. */
bool tm_job_write_outputs(struct tm_job *job, const char *profile, struct tm_error *error);
/* Keeps the GC table for a merge, in the same way. */
bool tm_job_keep_collections(struct tm_job *job, struct tm_error *error);
