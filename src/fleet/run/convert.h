/* convert.h: all outputs of one trace of a batch, from one pass. */
#pragma once

#include "fleet/run/plan.h"
#include "fleet/store/entry.h"

/* An entry that has only what is known before the trace is read. */
struct tm_entry tm_batch_entry(const struct tm_batch_options *options, const struct tm_batch_file *file);
/* Fills in the rest of `entry`, in `pool`. Any failure, also of memory, ends up there. */
void tm_batch_convert(struct tm_pool *pool, const struct tm_batch_options *options, struct tm_input *input,
                      const struct tm_recording *recording, struct tm_entry *entry);
