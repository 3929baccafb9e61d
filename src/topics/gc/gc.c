#include "topics/gc/gc.h"

#include <math.h>

#include "base/text.h"

const char *tm_gc_process_title(struct tm_pool *pool, const struct tm_process *process)
{
    return process->pid == UINT32_MAX ? tm_process_name(process)
                                      : tm_format(pool, "%s (%u)", tm_process_name(process), process->pid);
}

struct tm_gc_variety tm_gc_variety_of(struct tm_pool *pool, const tm_collections *rows)
{
    uint32_t generations = 0, types = 0, reasons = 0;
    int64_t longest = 0;
    TM_EACH(const struct tm_collection, row, rows) {
        generations |= row->generation >= TM_GEN0 && row->generation <= TM_GEN2 ? 1U << row->generation : 0;
        types |= row->type < TM_GC_TYPES ? 1U << row->type : 0;
        reasons |= row->reason < TM_GC_REASONS ? 1U << row->reason : 0;
        longest = TM_MAX(longest, row->pause);
    }
    struct tm_text generation_list = {.pool = pool}, type_list = {.pool = pool}, reason_list = {.pool = pool};
    for (uint32_t i = 0; i < TM_GC_REASONS; i++) {
        if (generations >> i & 1)
            tm_put_item(&generation_list, tm_format(pool, "%u", i));
        if (types >> i & 1)
            tm_put_item(&type_list, tm_gc_type_name(i));
        if (reasons >> i & 1)
            tm_put_item(&reason_list, tm_gc_reason_name(i));
    }
    return (struct tm_gc_variety){.generations = tm_text_string(&generation_list),
                                  .types = tm_text_string(&type_list),
                                  .reasons = tm_text_string(&reason_list),
                                  .longest_pause = longest};
}

int64_t tm_gc_peak_heap(const tm_collections *rows)
{
    int64_t peak = TM_UNKNOWN;
    TM_EACH(const struct tm_collection, row, rows) {
        int64_t size = TM_MAX(row->heap_before, row->heap_after);
        peak = TM_MAX(peak, size);
    }
    return peak;
}

/* Bytes a second. What the first collection found was allocated over an unknown time, so it only starts the clock. */
static int64_t allocation_rate(const tm_collections *rows)
{
    double bytes = 0, time = 0;
    for (size_t i = 1; i < rows->count; i++) {
        if (rows->at[i].allocated != TM_UNKNOWN) {
            bytes += (double)rows->at[i].allocated;
            time += (double)rows->at[i].start - (double)rows->at[i - 1].start;
        }
    }
    return time > 0 ? tm_round(bytes * 1e9 / time) : TM_UNKNOWN;
}

/* `chosen` is a part of `all`. Collections that share a pause count as one, and no time is measured across lost ones.
 */
static struct tm_distribution times_between(struct tm_pool *pool, const tm_collections *all,
                                            const tm_collections *chosen)
{
    tm_figures times = {0};
    size_t next = 0;
    int64_t resumed = TM_UNKNOWN; /* after the last chosen one */
    bool follows_chosen = false;  /* one was chosen in the pause before this row's */
    TM_EACH(const struct tm_collection, row, all) {
        if (row->since_previous == TM_UNKNOWN) {
            resumed = TM_UNKNOWN;
            follows_chosen = false;
        } else if (follows_chosen && row->since_previous) {
            resumed = row->pause_start - row->since_previous;
            follows_chosen = false;
        }
        if (next == chosen->count || chosen->at[next].number != row->number)
            continue;
        if (resumed != TM_UNKNOWN && row->pause_start != TM_UNKNOWN)
            TM_PUSH(pool, &times, row->pause_start - resumed);
        next++;
        resumed = TM_UNKNOWN;
        follows_chosen = true;
    }
    struct tm_distribution result = tm_distribution_of(pool, &times);
    tm_release(pool, times.at);
    return result;
}

static void add_to_group(struct tm_table *groups, int64_t key, const struct tm_collection *row)
{
    struct tm_gc_group *group = tm_table_put(groups, &key);
    group->longest_pause = group->count ? TM_MAX(group->longest_pause, row->pause) : row->pause;
    group->pause = tm_add(group->pause, TM_MAX(row->pause, 0));
    group->count++;
}

static void sort_groups(struct tm_table *groups)
{
    tm_sort(groups->pool, groups->rows, groups->count, groups->row_size, tm_by_i64, NULL);
}

/* A pause that begins inside the span counts whole, and may outlast it. */
static double paused_percent(struct tm_distribution pauses, int64_t span)
{
    if (!pauses.count || span <= 0)
        return NAN;
    return tm_percent(TM_MIN(pauses.total, span), span);
}

struct tm_gc_statistics tm_gc_statistics_of(struct tm_pool *pool, const struct tm_summary *summary,
                                            const tm_collections *all, const tm_collections *chosen)
{
    struct tm_table no_groups = tm_table_make(pool, sizeof(int64_t), sizeof(struct tm_gc_group));
    struct tm_gc_statistics statistics = {
        .process = tm_summary_process(summary, chosen->at[0].process),
        .count = chosen->count,
        .count_unfiltered = all->count,
        .suspensions = tm_collections_distribution(pool, chosen, (struct tm_process_id){0},
                                                   offsetof(struct tm_collection, suspend)),
        .pauses =
            tm_collections_distribution(pool, chosen, (struct tm_process_id){0}, offsetof(struct tm_collection, pause)),
        .between = times_between(pool, all, chosen),
        .allocation_rate = allocation_rate(all),
        .peak_heap = tm_gc_peak_heap(chosen),
        .by_generation = no_groups,
        .by_type = no_groups,
        .by_reason = no_groups,
    };
    statistics.paused_percent = paused_percent(statistics.pauses, summary->to - summary->from);
    TM_EACH(const struct tm_collection, row, chosen) {
        add_to_group(&statistics.by_generation, row->generation, row);
        add_to_group(&statistics.by_type, row->type, row);
        add_to_group(&statistics.by_reason, row->reason, row);
    }
    sort_groups(&statistics.by_generation);
    sort_groups(&statistics.by_type);
    sort_groups(&statistics.by_reason);
    return statistics;
}

static int64_t begin_of(const struct tm_collection *row)
{
    return row->pause_start == TM_UNKNOWN ? row->start : TM_MIN(row->pause_start, row->start);
}

static int64_t end_of(const struct tm_collection *row)
{
    int64_t ended = tm_add(row->start, TM_MAX(row->duration, 0)),
            resumed = tm_add(begin_of(row), TM_MAX(row->pause, 0));
    return TM_MAX(ended, resumed);
}

struct tm_gc_moment tm_gc_at(struct tm_pool *pool, const tm_collections *rows, int64_t time)
{
    struct tm_gc_moment moment = {0};
    const struct tm_collection *before = NULL, *after = NULL;
    TM_EACH(const struct tm_collection, row, rows) {
        if (end_of(row) < time) {
            if (!before || end_of(row) > end_of(before))
                before = row;
        } else if (begin_of(row) > time) {
            if (!after || begin_of(row) < begin_of(after))
                after = row;
        } else {
            TM_PUSH(pool, &moment.running, *row);
        }
    }
    if (before && !moment.running.count)
        TM_PUSH(pool, &moment.nearest, *before);
    if (after && !moment.running.count)
        TM_PUSH(pool, &moment.nearest, *after);
    return moment;
}
