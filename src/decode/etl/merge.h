/* merge.h: the records of several logs in time order. A buffer can be written minutes late, so this merges by
 * processor. */
#pragma once

#include "decode/etl/log.h"

struct tm_etl_merge;

/* `logs` must outlive it. Without `notes`, damage is passed over in silence. */
struct tm_etl_merge *tm_etl_merge_create(struct tm_pool *pool, const struct tm_etl_log *logs, size_t count,
                                         struct tm_notes *notes);
/* NULL at the end. The record holds until the next call. */
const struct tm_etl_record *tm_etl_merge_next(struct tm_etl_merge *merge);
