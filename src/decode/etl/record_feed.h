/* record_feed.h: reads, unpacks, merges and numbers records in the background, while the caller takes earlier ones. */
#pragma once

#include "decode/etl/merge.h"

struct tm_etl_record_feed;

/* Numbers the distinct types of record 0, 1, 2... as they first appear. It knows nothing of the stream, so it can run
 * ahead of it on another thread. */
struct tm_etl_type_numbers *tm_etl_type_numbers_create(struct tm_pool *pool);

/* Nothing else may use `merge` or `numbers` until the end. Without `numbers`, records get no type number. */
struct tm_etl_record_feed *tm_etl_record_feed_create(struct tm_pool *pool, struct tm_etl_merge *merge,
                                                     struct tm_etl_type_numbers *numbers);
/* NULL at the end. The chunk holds until the next call. */
const struct tm_etl_chunk *tm_etl_record_feed_next(struct tm_etl_record_feed *feed);
