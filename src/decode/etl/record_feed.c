#include "decode/etl/record_feed.h"

#include "base/background.h"
#include "base/table.h"

struct key {
    uint8_t guid[16];
    uint32_t schema;
    uint16_t id;
    uint8_t version, family;
};

struct tm_etl_type_numbers {
    struct tm_interner schemas;
    struct tm_table keys;
    uint32_t recent[1024]; /* numbers plus one, by the low bits of the id; a guess that is checked */
};

struct tm_etl_type_numbers *tm_etl_type_numbers_create(struct tm_pool *pool)
{
    struct tm_etl_type_numbers *numbers = TM_NEW(pool, struct tm_etl_type_numbers);
    numbers->schemas = tm_interner_make(pool);
    numbers->keys = tm_table_make(pool, sizeof(struct key), sizeof(struct key));
    return numbers;
}

static bool is_key_of(const struct key *key, const struct tm_etl_record *record, uint32_t schema)
{
    return key->id == record->id && key->version == record->version && key->family == record->family &&
           key->schema == schema && (!record->guid || memcmp(key->guid, record->guid, sizeof key->guid) == 0);
}

static uint32_t type_number(struct tm_etl_type_numbers *numbers, const struct tm_etl_record *record)
{
    uint32_t schema = tm_intern(&numbers->schemas, record->schema.data, record->schema.size);
    uint32_t *recent = &numbers->recent[(record->id ^ record->id >> 6) % TM_COUNT(numbers->recent)];
    if (*recent && is_key_of(tm_table_row(&numbers->keys, *recent - 1), record, schema))
        return *recent - 1;
    struct key key = {
        .schema = schema, .id = record->id, .version = record->version, .family = (uint8_t)record->family};
    if (record->guid)
        memcpy(key.guid, record->guid, sizeof key.guid);
    *recent = 1 + tm_table_index(&numbers->keys, &key);
    return *recent - 1;
}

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
            record->type_number = type_number(job->numbers, record);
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
