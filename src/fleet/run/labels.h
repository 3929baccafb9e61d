/* labels.h: the labels of a trace in a batch. */
#pragma once

#include "fleet/run/plan.h"
#include "fleet/store/entry.h"

/* Adds the labels of --label and then those of --label-from. Gives a warning if the path does not fit, else NULL. */
const char *tm_labels_of_trace(struct tm_pool *pool, const struct tm_batch_options *options, const char *input,
                               const char *member, tm_entry_labels *labels);
/* A tag is a label as --label takes it: KEY=VALUE. */
tm_strings tm_labels_as_tags(struct tm_pool *pool, const tm_entry_labels *labels);
