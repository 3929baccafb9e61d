/* statistics.c: the figures of one process's collections, and the changes in its number of heaps. */
#include <math.h>

#include "base/text.h"
#include "topics/gc/gc.h"

const char *tm_gc_process_title(struct tm_pool *pool, const struct tm_process *process)
{
    return process->pid == UINT32_MAX ? tm_process_name(process)
                                      : tm_format(pool, "%s (%u)", tm_process_name(process), process->pid);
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

/* Returns the decision that led to the count of `row`, or NULL. It looks at those from `*next` on that came before the
 * collection, and moves past them. */
static const struct tm_heap_decision *decision_for(const struct tm_collection *row, const tm_heap_decisions *decisions,
                                                   size_t *next)
{
    const struct tm_heap_decision *with_count = NULL; /* the first of the last few that agree */
    const struct tm_heap_decision *without_count = NULL;
    for (; *next < decisions->count; ++*next) {
        const struct tm_heap_decision *decision = &decisions->at[*next];
        if (decision->number >= row->number)
            break;
        if (!decision->heaps)
            without_count = decision;
        else if (!with_count || with_count->heaps != decision->heaps)
            with_count = decision;
    }
    if (with_count && with_count->heaps == row->heap_count)
        return with_count;
    /* The collector reports on full collections also when they decide nothing, so only the timing speaks for them. */
    return without_count && without_count->number + 1 == row->number ? without_count : NULL;
}

/* The changes are those that the collections show, since the runtime gives up some of its decisions. */
static tm_heap_count_changes find_changes(struct tm_pool *pool, const tm_collections *rows,
                                          const tm_heap_decisions *decisions)
{
    tm_heap_count_changes changes = {0};
    int64_t heaps = TM_UNKNOWN;
    size_t next = 0;
    TM_EACH(const struct tm_collection, row, rows) {
        if (row->heap_count == TM_UNKNOWN)
            continue;
        if (heaps != TM_UNKNOWN && heaps != row->heap_count) {
            struct tm_heap_count_change change = {
                .start = row->start,
                .number = row->number,
                .from = heaps,
                .to = row->heap_count,
                .decision = decision_for(row, decisions, &next),
            };
            TM_PUSH(pool, &changes, change);
        }
        heaps = row->heap_count;
    }
    return changes;
}

struct tm_gc_statistics tm_gc_statistics_of(struct tm_pool *pool, const struct tm_summary *summary,
                                            const tm_collections *all, const tm_collections *chosen,
                                            const tm_heap_decisions *decisions)
{
    struct tm_table no_groups = tm_table_make(pool, sizeof(int64_t), sizeof(struct tm_gc_group));
    struct tm_gc_statistics statistics = {
        .process = tm_summary_process(summary, chosen->at[0].process),
        .count = chosen->count,
        .count_unfiltered = all->count,
        .suspensions = tm_collections_distribution(pool, chosen, offsetof(struct tm_collection, suspend)),
        .pauses = tm_collections_distribution(pool, chosen, offsetof(struct tm_collection, pause)),
        .between = times_between(pool, all, chosen),
        .allocation_rate = allocation_rate(all),
        .peak_heap = tm_gc_peak_heap(chosen),
        .heap_count_changes = find_changes(pool, all, decisions),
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
