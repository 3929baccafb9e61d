#include "topics/events/counts.h"

#include <stdlib.h>

struct tally_key {
    const char *provider, *name;
    struct tm_thread_id thread;
    uint32_t zero; /* so that the key has no padding */
};

struct tally_row {
    struct tally_key key;
    int64_t count;
};

struct tm_table tm_event_tally_make(struct tm_pool *pool)
{
    return tm_table_make(pool, sizeof(struct tally_key), sizeof(struct tally_row));
}

void tm_event_tally_add(struct tm_table *tally, const char *provider, const char *name, struct tm_thread_id thread)
{
    struct tally_key key = {.provider = provider, .name = name, .thread = thread};
    struct tally_row *row = tm_table_put(tally, &key);
    row->count++;
}

static int by_name(const void *left, const void *right)
{
    const struct tm_event_count *a = left, *b = right;
    int order = strcmp(a->provider, b->provider);
    return order ? order : strcmp(a->name, b->name);
}

void tm_keep_chosen_counts(struct tm_pool *pool, struct tm_summary *summary, const struct tm_chosen *choice,
                           const struct tm_table *tally)
{
    summary->counts.at = tm_copy(pool, summary->counts.at, summary->counts.count * sizeof *summary->counts.at);
    TM_EACH(struct tm_event_count, count, &summary->counts)
        count->count = 0;
    summary->events = 0;
    TM_EACH_ROW(const struct tally_row, row, tally) {
        struct tm_event_count key = {.provider = row->key.provider, .name = row->key.name};
        struct tm_event_count *count = bsearch(&key, summary->counts.at, summary->counts.count, sizeof key, by_name);
        if (count && tm_thread_is_chosen(choice, row->key.thread)) {
            count->count += row->count;
            summary->events += row->count;
        }
    }
}
