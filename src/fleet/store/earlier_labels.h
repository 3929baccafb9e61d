/* earlier_labels.h: the labels of a result whose entry was written before the manifest had any. */
#pragma once

#include "fleet/store/results.h"

/* Fills in the labels and the process of such an entry from one of its pprof files, where `--label` put them on every
 * sample. Other entries, and those with no pprof file that can be read, stay as they are. */
void tm_recover_earlier_labels(struct tm_pool *pool, struct tm_result *result);
