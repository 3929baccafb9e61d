/* earlier_options.h: whether a result of an earlier release belongs in a merge. Such an entry has only a hash of all
 * its options, labels and formats included, so those are taken from its stored files and the hash is made again. */
#pragma once

#include "fleet/run/plan.h"

/* Whether the entry's hash is that of this run's options, with or without --merge, with the formats of its outputs, and
 * with labels that the pprof file at `profile_path` has in place of this run's. The path may be NULL. */
bool tm_earlier_options_agree(struct tm_pool *scratch, const struct tm_batch_options *options,
                              const struct tm_entry *entry, const char *profile_path);
