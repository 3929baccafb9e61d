#include "normalize/collect/held_times.h"

struct running_sum {
    uint64_t end; /* it covers the stretches before this one */
    int64_t time;
};

struct holder {
    uint32_t holding;
    TM_VEC(struct running_sum) sums;
};

struct tm_held_times *tm_held_times_create(struct tm_pool *parent)
{
    struct tm_pool *pool = tm_pool_child(parent);
    struct tm_held_times *times = TM_NEW(pool, struct tm_held_times);
    times->pool = pool;
    times->holders = tm_table_make(pool, sizeof(uint32_t), sizeof(struct holder));
    return times;
}

void tm_held_times_append(struct tm_held_times *times, struct tm_held_time stretch)
{
    struct holder *holder = tm_table_put(&times->holders, &stretch.holding);
    int64_t before = holder->sums.count ? holder->sums.at[holder->sums.count - 1].time : 0;
    times->count++;
    TM_PUSH(times->pool, &holder->sums, (struct running_sum){.end = times->count, .time = before + stretch.time});
}

static int64_t time_before(const struct holder *holder, size_t stretch)
{
    size_t count = TM_COUNT_UP_TO(&holder->sums, stretch);
    return count ? holder->sums.at[count - 1].time : 0;
}

struct tm_held_time tm_held_times_sum(const struct tm_held_times *times, uint32_t row, size_t first, size_t end)
{
    const struct holder *holder = tm_table_row(&times->holders, row);
    return (struct tm_held_time){.holding = holder->holding,
                                 .time = time_before(holder, end) - time_before(holder, first)};
}
