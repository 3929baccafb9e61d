/* record_feed.h: reads, unpacks, merges and numbers records in the background, while the caller takes earlier ones. */
#pragma once

#include "decode/etl/merge.h"
#include "decode/etl/type_numbers.h"

struct tm_etl_record_feed;

/* Nothing else may use `merge` or `numbers` until the end. Without `numbers`, records get no type number. */
struct tm_etl_record_feed *tm_etl_record_feed_create(struct tm_pool *pool, struct tm_etl_merge *merge,
                                                     struct tm_etl_type_numbers *numbers);
/* NULL at the end. The chunk holds until the next call. */
const struct tm_etl_chunk *tm_etl_record_feed_next(struct tm_etl_record_feed *feed);
