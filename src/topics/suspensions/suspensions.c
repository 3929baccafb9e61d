#include "topics/suspensions/suspensions.h"

static struct tm_process_id owner_of(const struct tm_summary *summary, struct tm_thread_id thread)
{
    return tm_summary_process(summary, tm_summary_thread(summary, thread)->process)->same_as;
}

struct tm_table tm_suspensions_by_process(struct tm_pool *pool, const struct tm_suspensions *data,
                                          const struct tm_chosen *choice)
{
    struct tm_table sums = tm_table_make(pool, sizeof(struct tm_process_reason), sizeof(struct tm_process_suspensions));
    TM_EACH_ROW(const struct tm_suspension_total, total, &data->totals) {
        if (!tm_thread_is_chosen(choice, total->thread))
            continue;
        struct tm_process_reason key = {.process = owner_of(choice->summary, total->thread), .reason = total->reason};
        struct tm_process_suspensions *sum = tm_table_put(&sums, &key);
        sum->count += total->count;
        sum->slow += total->slow;
        sum->time = tm_add(sum->time, total->time);
        sum->longest = TM_MAX(sum->longest, total->longest);
    }
    return sums;
}

struct tm_table tm_handles_by_process(struct tm_pool *pool, const struct tm_suspensions *data,
                                      const struct tm_chosen *choice)
{
    struct tm_table sums =
        tm_table_make(pool, sizeof(struct tm_process_handle_kind), sizeof(struct tm_process_handles));
    TM_EACH_ROW(const struct tm_handle_total, total, &data->handles) {
        if (!tm_thread_is_chosen(choice, total->thread))
            continue;
        struct tm_process_handle_kind key = {.process = owner_of(choice->summary, total->thread), .kind = total->kind};
        struct tm_process_handles *sum = tm_table_put(&sums, &key);
        sum->set += total->set;
        sum->destroyed += total->destroyed;
        sum->live += total->live;
    }
    return sums;
}

static int slowest_first(const void *left, const void *right, void *unused)
{
    const struct tm_suspension *a = left, *b = right;
    return TM_COMPARE(b->duration, a->duration);
}

tm_slow_suspensions tm_slowest_suspensions(struct tm_pool *pool, const struct tm_suspensions *data,
                                           const struct tm_chosen *choice)
{
    tm_slow_suspensions chosen = {0};
    TM_EACH(const struct tm_suspension, row, &data->slow)
        if (tm_thread_is_chosen(choice, row->thread))
            TM_PUSH(pool, &chosen, *row);
    TM_SORT(pool, &chosen, slowest_first, NULL);
    return chosen;
}
