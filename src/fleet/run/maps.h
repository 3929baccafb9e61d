/* maps.h: the perf maps and jitdumps that a result was made with or without, so that a later run notices a new one.
 * An entry lists each as NAME/SIZE, where the size is empty if no such file was there. */
#pragma once

#include "fleet/run/plan.h"
#include "fleet/store/entry.h"
#include "model/summary.h"

void tm_note_maps(struct tm_pool *pool, const struct tm_batch_options *options, const struct tm_summary *summary,
                  struct tm_entry *entry);
/* Whether a file that the entry lacked has come to `input`, while all that gave it names are still there. */
bool tm_has_new_maps(struct tm_pool *scratch, const struct tm_batch_options *options, const char *input,
                     const struct tm_entry *entry);
