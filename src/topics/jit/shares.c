#include "topics/jit/shares.h"

#include <string.h>

#include "base/number.h"
#include "base/vec.h"

struct tm_shares tm_shares_make(struct tm_pool *pool)
{
    return (struct tm_shares){.rows = tm_table_make(pool, sizeof(const char *), sizeof(struct tm_time_share))};
}

struct tm_time_share *tm_shares_add(struct tm_shares *shares, const char *name, int64_t time, const char *caller)
{
    struct tm_time_share *share = tm_table_put(&shares->rows, &name);
    share->count++;
    share->time = tm_add(share->time, time);
    if (time > share->longest) {
        share->longest = time;
        share->caller = caller;
    }
    shares->count++;
    shares->time = tm_add(shares->time, time);
    return share;
}

static int by_time(const void *left, const void *right, void *unused)
{
    const struct tm_time_share *a = left, *b = right;
    return a->time != b->time ? TM_COMPARE(b->time, a->time) : strcmp(a->name, b->name);
}

void tm_shares_sort(struct tm_shares *shares)
{
    struct tm_table *rows = &shares->rows;
    tm_sort(rows->pool, rows->rows, rows->count, rows->row_size, by_time, NULL);
}

const struct tm_time_share *tm_largest_share(const struct tm_shares *shares)
{
    return shares->rows.count ? tm_table_row(&shares->rows, 0) : NULL;
}
