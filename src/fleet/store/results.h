/* results.h: a read-only way through the folder that a batch wrote, of this release or an earlier one.
 * It takes no lock and changes nothing. */
#pragma once

#include "base/notes.h"
#include "fleet/store/manifest.h"

struct tm_results {
    const char *folder;
    struct tm_manifest *manifest;
    tm_ids places; /* the ids of its lines, sorted by name */
};

/* A file that holds one profile of a trace, or its GC table. */
struct tm_result_file {
    const char *name; /* of the profile, or TM_GC_PART */
    const char *path; /* with the folder. It is pprof or CSV, or in older folders also folded or speedscope. */
};

struct tm_stored_result {
    struct tm_entry entry;               /* older entries have no labels, start, process or totals, and method 0 */
    TM_VEC(struct tm_result_file) files; /* each name once, in the order in which they were written */
};

bool tm_is_batch_folder(struct tm_pool *pool, const char *path);
/* NULL on failure, also if the folder has no manifest. */
struct tm_results *tm_results_open(struct tm_pool *pool, const char *folder, struct tm_error *error);
/* The same for a manifest that is open already. */
struct tm_results *tm_results_of(struct tm_pool *pool, const char *folder, struct tm_manifest *manifest);
/* Reads the entry at `place`, which is below `places.count`, into `pool`. Gives false for a trace that failed and
 * for a copy, which has `same_as`: they have no files, but the entry is filled in. No stored file is opened, so one may
 * turn out to be missing. */
bool tm_results_read(const struct tm_results *results, size_t place, struct tm_pool *pool,
                     struct tm_stored_result *result);
/* The path for a profile or TM_GC_PART, and with a NULL name for the first profile. NULL if the trace has none. */
const char *tm_result_path(const struct tm_stored_result *result, const char *name);

/* The stored files that the manifest lists and the folder does not have. They get one warning together. */
struct tm_missing_files {
    struct tm_notes *notes;
    size_t count;
    const char *first;
};

bool tm_is_missing(const char *path);
/* Whether it is missing. */
bool tm_count_if_missing(struct tm_missing_files *missing, const char *path);
void tm_warn_of_missing_files(const struct tm_missing_files *missing);
