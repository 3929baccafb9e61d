#include "decode/etl/record_feed.h"

#include "base/background.h"

enum { MOST_CHUNKS = 6 };

struct job {
    struct tm_etl_merge *merge;
    struct tm_etl_type_numbers *numbers;
    struct tm_etl_chunk chunk;
    struct tm_cache_gap gap;
};

struct tm_etl_record_feed {
    struct job jobs[MOST_CHUNKS]; /* a ring */
    size_t job_count, added, taken;
    bool has_ended;
    struct tm_background *background;
};

struct tm_etl_record_feed *tm_etl_record_feed_create(struct tm_pool *pool, struct tm_etl_merge *merge,
                                                     struct tm_etl_type_numbers *numbers)
{
    struct tm_etl_record_feed *feed = TM_NEW(pool, struct tm_etl_record_feed);
    feed->background = tm_background_create(pool);
    /* On one thread, chunks that wait would only fall out of the cache. */
    feed->job_count = tm_pool_allows_threads(pool) ? MOST_CHUNKS : 1;
    for (size_t i = 0; i < feed->job_count; i++)
        feed->jobs[i] = (struct job){.merge = merge, .numbers = numbers};
    return feed;
}

static void fill(void *data)
{
    struct job *job = data;
    tm_etl_merge_fill(job->merge, &job->chunk);
    if (job->numbers)
        TM_EACH(struct tm_etl_record, record, &job->chunk.records)
            record->type_number = tm_etl_type_number(job->numbers, record);
}

const struct tm_etl_chunk *tm_etl_record_feed_next(struct tm_etl_record_feed *feed)
{
    if (feed->has_ended) {
        tm_background_wait(feed->background, 0);
        return NULL;
    }
    while (feed->added < feed->taken + feed->job_count)
        tm_background_add(feed->background, fill, &feed->jobs[feed->added++ % feed->job_count]);
    tm_background_wait(feed->background, feed->job_count - 1);
    const struct tm_etl_chunk *chunk = &feed->jobs[feed->taken++ % feed->job_count].chunk;
    feed->has_ended = chunk->is_last;
    return chunk;
}
