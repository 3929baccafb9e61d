/* gather.h: copies the results of other batches' folders into one. It only adds lines, and leaves it to copies.h which
 * of them counts for a recording. It reads no trace, and changes nothing in the other folders. */
#pragma once

#include "fleet/store/folder.h"
#include "fleet/store/results.h"

typedef TM_VEC(const struct tm_results *) tm_results_list;

struct tm_gather_counts {
    int64_t gathered, unchanged;
    int64_t missing_files;     /* stored files that a source lists and does not have */
    const char *first_missing; /* the path of one of them, in the folder's pool */
};

/* Other runs may be at work in the folder. The caller compacts it afterwards. */
bool tm_folder_gather(struct tm_folder *folder, const tm_results_list *sources, struct tm_gather_counts *counts,
                      struct tm_error *error);
